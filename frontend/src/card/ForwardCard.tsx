import type { TapeNode } from "../api/types";
import { allDigits } from "../state/store";
import { ALL, digits, figuresAsTyped, isExact, USUAL } from "../ui/digits";
import { calledName } from "../ui/format";
import { After, PointableGrid } from "./ArrayGrid";
import { Calculation } from "./Calculation";
import type { CardProps, Quantity } from "./quantities";
import { Sentence } from "./Sentence";

/** A node gets its value, and in forward mode its tangent. */
export function ForwardCard(card: CardProps) {
  const { step, node, timeline, at } = card;
  const { isBrief } = card.density;
  const working = step.rule ?? step.working;
  const [label, { shape }] = [calledName(node), node];
  const isDual = "tangent" in node;
  const isTyped = node.inputs.length === 0;
  const value: Quantity = {
    numbers: node.value,
    shape,
    kind: "value",
    label,
    isTyped,
    pictured: [node.id, 0],
  };
  const tangent: Quantity = {
    numbers: node.tangent,
    shape,
    kind: "gradient",
    label: `tangent of ${label}`,
    pictured: [node.id, 1],
  };
  const hasName = step.rule || working?.sentence.includes(" = ");
  const isRepeated = working?.layout && isBrief;
  return (
    <>
      <Sentence text={working?.sentence ?? aboutLeaf(node, isDual)} />
      {working && (
        <Calculation
          working={working}
          answer={step.rule ? tangent : value}
          subject={hasName ? working.subject : null}
          card={card}
        />
      )}
      {(isDual || !working) && !isRepeated && (
        <Outcome value={value} tangent={isDual ? tangent : undefined} />
      )}
      {at === timeline.forwardEnd && timeline.trace.steps[at + 1] && (
        <p class="strip forward">
          The forward pass is done. The backward pass comes next, and carries the gradient from{" "}
          <b>{calledName(timeline.trace.nodes[timeline.trace.output_node ?? -1])}</b> back to the
          inputs.
        </p>
      )}
    </>
  );
}

function aboutLeaf(node: TapeNode, isDual: boolean): string {
  const name = calledName(node);
  if (node.derivative) return `${name} is a constant inside grad: its seed, or a number in a rule.`;
  if (!node.requires_grad) {
    const what = node.op === "input" ? "an input that is not differentiated" : "a constant";
    return `${name} is ${what}, so ${isDual ? "its tangent is 0" : "it gets no gradient"}.`;
  }
  return isDual
    ? `${name} is an input. Its tangent says how fast it moves in the chosen direction.`
    : `${name} is an input. The backward pass will find how much the output depends on it.`;
}

/** The node's value, or its dual number: value + tangent·ε. */
function Outcome({ value, tangent }: { value: Quantity; tangent: Quantity | undefined }) {
  if (value.shape.length > 0) {
    return (
      <div class="grids">
        <PointableGrid of={value} />
        {tangent?.numbers != null && (
          <After sign="+ ε ·">
            <PointableGrid of={tangent} />
          </After>
        )}
      </div>
    );
  }
  const numbers = [value.numbers, tangent?.numbers ?? 0];
  const figures = allDigits.value ? ALL : value.isTyped ? figuresAsTyped(numbers) : USUAL;
  const [shown = "", slope = ""] = numbers.map((number) => digits(number, figures));
  if (shown === value.label && !tangent) return null;
  const isNegative = !slope.endsWith("j") && slope.startsWith("−");
  return (
    <p class="strip plain">
      <b>{value.label}</b> {numbers.every((number) => isExact(number, figures)) ? "=" : "≈"}{" "}
      <span class="value">{shown}</span>
      {tangent && (
        <>
          {isNegative ? " − " : " + "}
          <span class="gradient">
            {slope.endsWith("j") ? `(${slope})` : slope.slice(Number(isNegative))}
          </span>
          ·ε <span class="muted">(value + tangent·ε, where ε² = 0)</span>
        </>
      )}
    </p>
  );
}
