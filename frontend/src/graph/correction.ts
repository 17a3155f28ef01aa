/** With a fault on: strikes out a wrong gradient, and writes the right one under its box. */

import type { Timeline } from "../state/timeline";
import { flatten, indexOf, shapeOf } from "../ui/arrays";
import { type Box, noteUnder } from "./picture";
import { digits } from "./readings";

const notes = new WeakMap<Element, Element>();

export function eraseCorrection({ element }: Box): void {
  if (!notes.has(element)) return;
  notes.get(element)?.remove();
  notes.delete(element);
  for (const struck of element.querySelectorAll(".wrong")) struck.classList.remove("wrong");
}

export function paintCorrection(box: Box, faulty: Timeline, correct: Timeline, at: number): void {
  const { element, shown } = box;
  const line = element.querySelector(".grad .line");
  const right = line ? rightTotal(shown, faulty, correct, at) : undefined;
  if (right === undefined) return;

  const has = flatten(faulty.gradient(shown, at).total).map(digits);
  const should = flatten(right).map(digits);
  const wrong = should.flatMap((text, index) => (text === has[index] ? [] : [index]));
  const [first] = wrong;
  if (first === undefined) return;
  const cells = element.querySelectorAll(".grad .cells text");
  for (const index of wrong) (cells[index] ?? line)?.classList.add("wrong");

  const shape = shapeOf(right);
  const cell = shape.length > 0 ? `[${indexOf(first, shape).join(", ")}] ` : "";
  notes.set(element, noteUnder(box, "correction", `${cell}should be ${should[first]}`));
}

/** What the node's total should be by now, where the two runs can be compared. */
function rightTotal(node: number, faulty: Timeline, correct: Timeline, at: number): unknown {
  const { received, expected } = faulty.gradient(node, at);
  if (received === 0) return undefined;
  if (received === expected) return correct.gradient(node, Infinity).total;
  // A fault may change the order of the steps, and then totals part of the way differ anyway.
  const [ours, theirs] = [faulty, correct].map((run) =>
    run.received(node, Infinity).map((index) => run.trace.steps[index]),
  );
  const inStep = ours
    ?.slice(0, received)
    .every((step, i) => step?.node === theirs?.[i]?.node && step?.operand === theirs?.[i]?.operand);
  return inStep ? theirs?.[received - 1]?.total : undefined;
}
