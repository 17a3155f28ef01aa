/** One cell of a pooling step: its window, and which cell wins it. */
import type { Schemas } from "../api/types";
import { digits } from "../ui/digits";
import { termsOf } from "./cells";
import type { Operand } from "./quantities";
import type { Factor, Term } from "./sums";

/** Reads a cell, and notes that it goes into the answer. Padding has no place and gives null. */
export type Reader = (operand: Operand, place: number[]) => Factor | null;

/** What leads up to the answer, and the terms that then add up to it. Null if a number is missing. */
export function pooledCell(
  { windows, carried, is_backward }: Schemas["Pooling"],
  index: number[],
  read: Reader,
  figures: number,
): { words: string; terms: Term[] } | null {
  const [image] = windows.factors;
  if (!image) return null;
  const contest = (window: number[]) => {
    const cells = (termsOf(windows, window) ?? []).flatMap(([place = []]) => {
      const factor = read(image.operand, place);
      return factor ? [{ place, number: factor.number as number }] : [];
    });
    const [first] = cells;
    if (!first || cells.some(({ number }) => typeof number !== "number")) return null;
    const winner = cells.reduce((best, cell) => (cell.number > best.number ? cell : best), first);
    const listed = `(${cells.map(({ number }) => digits(number, figures)).join(", ")})`;
    return { window, winner: winner.place, listed };
  };
  const carriedAt = (place: number[]) => ({
    factors: [(carried && read(carried, place)) ?? { number: 0 }],
  });

  if (!is_backward) {
    const own = contest(index);
    if (!own) return null;
    if (!carried) return { words: `max${own.listed}`, terms: [] };
    const words = `the largest of ${own.listed} is at [${own.winner.join(", ")}], so the tangent`;
    return { words, terms: [carriedAt(own.winner)] };
  }

  // With its two sides swapped, the same sum lists the windows that hold a cell.
  const holding = termsOf(
    { ...windows, factors: [{ axes: windows.answer }], answer: image.axes },
    index,
  );
  const contests = holding?.map(([window = []]) => contest(window));
  if (!contests?.every((one) => one !== null)) return null;
  const won = contests.filter(({ winner }) => `${winner}` === `${index}`);
  const [shown, ...others] = won.length > 0 ? won : contests;
  if (!shown) return { words: "it is in no window, so what it gets", terms: [] };
  const own = digits(read(image.operand, index)?.number, figures);
  const where = others.length > 0 ? `${others.length + 1} windows` : `its window ${shown.listed}`;
  const words = `${own} is ${won.length > 0 ? "the largest" : "beaten"} in ${where}, so what it gets`;
  return { words, terms: won.map(({ window }) => carriedAt(window)) };
}
