import type { Step, TapeNode } from "../api/types";
import { allDigits, tracedRequest } from "../state/store";
import { flatten } from "../ui/arrays";
import { ALL, digits, isExact, USUAL } from "../ui/digits";
import { calledName, formatNumber } from "../ui/format";
import { After, PointableGrid } from "./ArrayGrid";
import { cellAt } from "./cells";
import { cellInFocus } from "./pointing";
import type { CardProps, Quantity } from "./quantities";
import { inBrackets, printedSum } from "./sums";

const MOST_LISTED = 3;

interface Props extends CardProps {
  target: TapeNode;
}

const gradientOf = ({ shape }: TapeNode, numbers: unknown, label: string): Quantity => ({
  numbers,
  shape,
  kind: "gradient",
  label,
});

/** Old total + contribution = new total. */
export function Accumulation({ step, target, timeline, at, density }: Props) {
  const { isBrief, pictured } = density;
  const { nodes, steps } = timeline.trace;
  const { received, expected } = timeline.gradient(target.id, at);
  const overwrites = tracedRequest.value?.fault === "overwrite";
  const from = (arrival: Step | undefined) => `from ${calledName(nodes[arrival?.node ?? -1])}`;
  const isArray = target.shape.length > 0;
  if (isArray && (expected === 1 || flatten(step.total).length === 0)) return null;

  let earlier = [gradientOf(target, timeline.gradient(target.id, at - 1).total, "so far")];
  if (received === 1 || (received <= MOST_LISTED && !overwrites && !isArray)) {
    earlier = timeline
      .received(target.id, at - 1)
      .map((index) => gradientOf(target, steps[index]?.contribution, from(steps[index])));
  }
  const sent = { ...gradientOf(target, step.contribution, from(step)), isNoise: step.noise };
  const terms = [...earlier, sent];
  const plus = overwrites ? "is overwritten by" : "+";
  const tally = (
    <span class="muted tally">
      ({received} of {expected} received)
    </span>
  );
  const heading = (detail = "") => (
    <span>
      Gradient of <b>{calledName(target)}</b>
      {detail}:{" "}
    </span>
  );

  if (isArray && received === 1) {
    return (
      <p class="strip">
        {heading()} so far, what was sent {from(step)} {tally}
      </p>
    );
  }
  if (isArray && !isBrief && !pictured) {
    const total = gradientOf(target, step.total, "total");
    const cells = [...terms, total].flatMap(({ numbers }) => flatten(numbers));
    return (
      <div class="strip grids">
        {heading()}
        {earlier.map((term) => (
          <PointableGrid of={term} />
        ))}
        <After sign={plus}>
          <PointableGrid of={sent} />
        </After>
        {!overwrites && (
          <After sign={cells.every((cell) => isExact(cell, USUAL)) ? "=" : "≈"}>
            <PointableGrid of={{ ...total, isNoise: received === expected && target.noise }} />
          </After>
        )}
        {tally}
      </div>
    );
  }

  const index = cellInFocus(sent);
  const numbers = terms.map((term) => ({ factors: [{ number: cellAt(term.numbers, index) }] }));
  const total = overwrites ? "NaN" : cellAt(step.total, index);
  const sum = printedSum(numbers, total, 1, allDigits.value ? ALL : USUAL);
  return (
    <p class="strip">
      {heading(isArray ? `, cell [${index.join(", ")}]` : "")}
      {sum.terms.map(([text = ""], place) => [
        place > 0 && <span class="between"> {plus} </span>,
        <span class="gradient">{inBrackets(text, place > 0 && !overwrites)}</span>,
        ` ${terms[place]?.label}`,
      ])}
      {received > 1 &&
        !overwrites && [
          <span class="between"> {sum.sign} </span>,
          <b class="gradient" title={digits(total, ALL)}>
            {sum.answer}
          </b>,
        ]}{" "}
      {tally}
    </p>
  );
}

/** With a fault on, the right numbers beside the wrong ones. */
export function Correction({ step, target, density }: Props) {
  const { isBrief } = density;
  const name = calledName(target);
  const pairs = [
    { what: `Sent to ${name}`, wrong: step.contribution, right: step.correct_contribution },
    { what: `Gradient of ${name}`, wrong: step.total, right: step.correct_total },
  ].filter(({ right }) => right !== undefined);
  // On a first arrival the total is the contribution, and need not be corrected twice.
  const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
  const repeats =
    same(step.total, step.contribution) && same(step.correct_total, step.correct_contribution);

  return pairs.slice(Number(repeats)).map(({ what, wrong, right }) => {
    if (target.shape.length > 0 && !isBrief) {
      return (
        <div class="strip wrong grids">
          <b>✗ {what}</b> is <PointableGrid of={gradientOf(target, wrong, "with the fault")} /> and
          should be <PointableGrid of={gradientOf(target, right, "right")} />
        </div>
      );
    }
    const index = cellInFocus(gradientOf(target, differences(wrong, right), ""));
    const show = (numbers: unknown) => (
      <span class="gradient">{formatNumber(cellAt(numbers, index))}</span>
    );
    return (
      <p class="strip wrong">
        <b>✗ {what}</b> is {show(wrong)}
        {index.length > 0 && ` in cell [${index.join(", ")}],`} and should be {show(right)}
      </p>
    );
  });
}

function differences(a: unknown, b: unknown): unknown {
  if (Array.isArray(a)) return a.map((item, at) => differences(item, (b as unknown[])[at]));
  return Number(a) - Number(b) || Number(JSON.stringify(a) !== JSON.stringify(b));
}
