import type { Step, TapeNode } from "../api/types";
import { tracedRequest } from "../state/store";
import type { Timeline } from "../state/timeline";
import { formatNumber } from "../ui/format";
import { AnswerGrid, Equals } from "./Lines";

const MOST_LISTED = 3;

interface Props {
  step: Step;
  target: TapeNode;
  timeline: Timeline;
  at: number;
}

/** Old total + contribution = new total. */
export function Accumulation({ step, target, timeline, at }: Props) {
  const { nodes, steps } = timeline.trace;
  const { received, expected } = timeline.gradient(target.id, at);
  const overwrites = tracedRequest.value?.fault === "overwrite";
  const from = (arrival: Step | undefined) => `from ${nodes[arrival?.node ?? -1]?.name}`;
  const isArray = target.shape.length > 0;

  let earlier = [{ numbers: timeline.gradient(target.id, at - 1).total, label: "so far" }];
  if (received === 1 || (received <= MOST_LISTED && !overwrites)) {
    earlier = timeline
      .received(target.id, at - 1)
      .map((index) => ({ numbers: steps[index]?.contribution, label: from(steps[index]) }));
  }
  const terms = [...earlier, { numbers: step.contribution, label: from(step) }];
  const plus = overwrites ? "is overwritten by" : "+";
  const heading = (
    <span>
      Gradient of <b>{target.name}</b>:{" "}
    </span>
  );
  const tally = (
    <span class="muted tally">
      ({received} of {expected} received)
    </span>
  );

  if (isArray && received === 1) {
    return (
      <p class="strip">
        {heading} {expected === 1 ? "just what was sent" : "so far, what was sent"} {from(step)}{" "}
        {tally}
      </p>
    );
  }
  if (isArray) {
    const grid = (numbers: unknown, label: string) => (
      <AnswerGrid numbers={numbers} shape={target.shape} kind="gradient" label={label} />
    );
    return (
      <div class="strip grids">
        {heading}
        {terms.map(({ numbers, label }, place) =>
          place ? <Equals sign={plus}>{grid(numbers, label)}</Equals> : grid(numbers, label),
        )}
        {!overwrites && <Equals>{grid(step.total, "total")}</Equals>}
        {tally}
      </div>
    );
  }
  return (
    <p class="strip">
      {heading}
      {terms.map(({ numbers, label }, place) => [
        place > 0 && <span class="between"> {plus} </span>,
        <Gradient numbers={numbers} />,
        ` ${label}`,
      ])}
      {received > 1 &&
        !overwrites && [<span class="between"> = </span>, <Gradient numbers={step.total} />]}{" "}
      {tally}
    </p>
  );
}

/** With a fault on, the right numbers beside the wrong ones. */
export function Correction({ step, target }: Pick<Props, "step" | "target">) {
  const pairs = [
    { what: `Sent to ${target.name}`, wrong: step.contribution, right: step.correct_contribution },
    { what: `Gradient of ${target.name}`, wrong: step.total, right: step.correct_total },
  ].filter(({ right }) => right !== undefined);
  const show = (numbers: unknown, label: string) =>
    target.shape.length > 0 ? (
      <AnswerGrid numbers={numbers} shape={target.shape} kind="gradient" label={label} />
    ) : (
      <Gradient numbers={numbers} />
    );
  // On a first arrival the total is the contribution, and need not be corrected twice.
  const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
  const repeats =
    same(step.total, step.contribution) && same(step.correct_total, step.correct_contribution);
  return pairs.slice(Number(repeats)).map(({ what, wrong, right }) => (
    <div class="strip wrong grids">
      <b>✗ {what}</b> is {show(wrong, "with the fault")} and should be {show(right, "right")}
    </div>
  ));
}

function Gradient({ numbers }: { numbers: unknown }) {
  return (
    <span class="gradient" title={formatNumber(numbers, true)}>
      {formatNumber(numbers)}
    </span>
  );
}
