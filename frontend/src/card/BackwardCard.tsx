import type { Step, TapeNode } from "../api/types";
import { tracedRequest } from "../state/store";
import { formatShape } from "../ui/format";
import { Accumulation, Correction } from "./Accumulation";
import type { CardProps } from "./ForwardCard";
import { type Answer, AnswerGrid, Equals, Lines } from "./Lines";
import { Sentence } from "./Sentence";

/** The output gets its own gradient. */
export function SeedCard({ step, node, timeline, at }: CardProps) {
  if (!step.working) return null;
  const label = `gradient of ${node.name}`;
  const seed: Answer = { numbers: step.total, shape: node.shape, kind: "gradient", label };
  return (
    <>
      <Sentence text={step.working.sentence} node={node} />
      {node.shape.length > 0 ? (
        <div class="grids">
          <AnswerGrid {...seed} />
        </div>
      ) : (
        <Lines working={step.working} answer={seed} timeline={timeline} at={at} />
      )}
    </>
  );
}

/** One edge: a node sends a contribution to one of its inputs, which adds it up. */
export function BackwardCard({ step, node, timeline, at }: CardProps) {
  const target = timeline.trace.nodes[step.target ?? -1];
  if (!step.rule || !target) return null;
  const sent: Answer = {
    numbers: step.contribution,
    shape: target.shape,
    kind: "gradient",
    label: `sent to ${target.name}`,
  };
  const unsummed = step.unsummed_shape && {
    ...sent,
    numbers: step.unsummed,
    shape: step.unsummed_shape,
    label: `to each copy of ${target.name}`,
  };
  return (
    <>
      <Sentence text={step.rule.sentence} node={node} target={target} />
      <Lines
        working={step.rule}
        answer={unsummed ?? sent}
        correct={step.correct_formula}
        timeline={timeline}
        at={at}
      />
      {unsummed && <Fold step={step} target={target} unsummed={unsummed} sent={sent} />}
      <Accumulation step={step} target={target} timeline={timeline} at={at} />
      <Correction step={step} target={target} />
    </>
  );
}

interface FoldProps {
  step: Step;
  target: TapeNode;
  unsummed: Answer;
  sent: Answer;
}

/** The sum that undoes a broadcast. */
function Fold({ step, target, unsummed, sent }: FoldProps) {
  const axes = step.summed_axes ?? [];
  const isAveraged = tracedRequest.value?.fault === "mean_unbroadcast";
  const over = `over ${axes.length > 1 ? "axes" : "axis"} ${axes.join(", ")}`;
  return (
    <div class="fold">
      <p>
        <b>{target.name}</b> was broadcast from {formatShape(target.shape)} to{" "}
        {formatShape(unsummed.shape)}, so what its copies get is{" "}
        {isAveraged ? `averaged ${over}, where it should be summed` : `summed ${over}`}.{" "}
        <span class="muted">Point at a sum to see its terms.</span>
      </p>
      <Equals sign={isAveraged ? "mean →" : "Σ →"}>
        <AnswerGrid {...sent} />
      </Equals>
    </div>
  );
}
