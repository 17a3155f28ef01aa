import type { Step, TapeNode } from "../api/types";
import type { Timeline } from "../state/timeline";
import { formatNumber } from "../ui/format";
import { type Answer, AnswerGrid, Equals, Lines } from "./Lines";
import { Sentence } from "./Sentence";

export interface CardProps {
  step: Step;
  node: TapeNode;
  timeline: Timeline;
  at: number;
}

/** A node gets its value, and in forward mode its tangent. */
export function ForwardCard({ step, node, timeline, at }: CardProps) {
  const { working, rule } = step;
  const { name, shape } = node;
  const isDual = "tangent" in node;
  const value: Answer = { numbers: node.value, shape, kind: "value", label: name };
  const tangent: Answer = {
    numbers: node.tangent,
    shape,
    kind: "gradient",
    label: `tangent of ${name}`,
  };
  return (
    <>
      <Sentence text={(rule ?? working)?.sentence ?? aboutLeaf(node, isDual)} node={node} />
      {rule && <Lines working={rule} answer={tangent} timeline={timeline} at={at} />}
      {!rule && working && <Lines working={working} answer={value} timeline={timeline} at={at} />}
      {(isDual || !working) && <Outcome value={value} tangent={isDual ? tangent : undefined} />}
      {at === timeline.forwardEnd && timeline.trace.steps[at + 1] && (
        <p class="strip forward">
          The forward pass is done: every node has its value. The backward pass comes next, and
          carries the gradient from <b>{timeline.trace.output?.name}</b> back to the inputs.
        </p>
      )}
    </>
  );
}

function aboutLeaf({ name, op, requires_grad }: TapeNode, isDual: boolean): string {
  if (!requires_grad) {
    const what = op === "input" ? "an input that is not differentiated" : "a constant";
    return `${name} is ${what}, so ${isDual ? "its tangent is 0" : "it gets no gradient"}.`;
  }
  return isDual
    ? `${name} is an input. Its tangent says how fast it moves in the chosen direction.`
    : `${name} is an input. The backward pass will find how much the output depends on it.`;
}

/** The node's value, or its dual number: value + tangent·ε. */
function Outcome({ value, tangent }: { value: Answer; tangent: Answer | undefined }) {
  if (value.shape.length > 0) {
    return (
      <div class="strip plain grids">
        <AnswerGrid {...value} />
        {tangent?.numbers != null && (
          <Equals sign="+ ε ·">
            <AnswerGrid {...tangent} />
          </Equals>
        )}
      </div>
    );
  }
  const slope = formatNumber(tangent?.numbers ?? 0);
  const isNegative = !slope.endsWith("j") && slope.startsWith("−");
  return (
    <p class="strip plain">
      <b>{value.label}</b> = <span class="value">{formatNumber(value.numbers)}</span>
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
