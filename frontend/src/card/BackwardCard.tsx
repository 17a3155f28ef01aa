import { notation } from "../state/notation";
import { tracedRequest } from "../state/store";
import { calledName } from "../ui/format";
import { Accumulation, Correction } from "./Accumulation";
import { PointableGrid } from "./ArrayGrid";
import { Calculation } from "./Calculation";
import { Latex } from "./Latex";
import type { CardProps, Quantity } from "./quantities";
import { Sentence } from "./Sentence";

/** The output gets its own gradient. */
export function SeedCard({ step, node }: CardProps) {
  if (!step.working) return null;
  const { sentence, subject, numbers } = step.working;
  const label = `gradient of ${calledName(node)}`;
  return (
    <>
      <Sentence text={sentence} />
      <div class="grids">
        <Latex latex={`${subject.latex} = ${node.shape.length > 0 ? "" : numbers.latex}`} />
        {node.shape.length > 0 && (
          <PointableGrid of={{ numbers: step.total, shape: node.shape, kind: "gradient", label }} />
        )}
      </div>
    </>
  );
}

/** One edge: a node sends a contribution to one of its inputs, which adds it up. */
export function BackwardCard(card: CardProps) {
  const { step, timeline, at } = card;
  const target = timeline.trace.nodes[step.target ?? -1];
  if (!step.rule || !target) return null;
  const name = calledName(target);
  const sent: Quantity = {
    numbers: step.contribution,
    shape: target.shape,
    kind: "gradient",
    label: `sent to ${name}`,
    isNoise: step.noise,
    // The first contribution is all of the running gradient.
    pictured: timeline.gradient(target.id, at).received === 1 ? [target.id, 1] : undefined,
  };
  const copies: Quantity | undefined = step.unsummed_shape && {
    numbers: step.unsummed,
    shape: step.unsummed_shape,
    kind: "gradient",
    label: `to each copy of ${name}`,
  };
  // A contribution is the gradient itself only if it is the only one, and no fault has touched it.
  const isOnly = timeline.gradient(target.id, at).expected === 1;
  const isCode = notation.value === "code";
  const isWhole = isOnly && step.correct_total === undefined;
  const isAdded = isCode && !isOnly && tracedRequest.value?.fault !== "overwrite";
  const subject = ((isWhole || isCode) && step.rule.into) || step.rule.subject;
  return (
    <>
      <Sentence text={step.rule.sentence} target={name}>
        {copies && <Broadcast name={name} axes={step.summed_axes ?? []} />}
      </Sentence>
      <Calculation
        working={step.rule}
        answer={sent}
        copies={copies}
        subject={subject}
        sign={isAdded ? "+=" : "="}
        card={card}
      />
      <Accumulation {...card} target={target} />
      <Correction {...card} target={target} />
    </>
  );
}

function Broadcast({ name, axes }: { name: string; axes: number[] }) {
  const isAveraged = tracedRequest.value?.fault === "mean_unbroadcast";
  const over = `over ${axes.length > 1 ? "axes" : "axis"} ${axes.join(", ")}`;
  return (
    <>
      {" "}
      <b>{name}</b> was broadcast, so what its copies get is{" "}
      {isAveraged ? `averaged ${over}, where it should be summed` : `summed ${over}`}.
    </>
  );
}
