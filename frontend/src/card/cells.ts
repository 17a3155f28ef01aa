import type { Schemas } from "../api/types";

/** One cell of an array. */
export interface Cell {
  index: number[];
  shape: number[];
}

type Axes = Schemas["CellSum"]["answer"];
type Letters = Record<string, number>;

/** An axis of length 1 is broadcast, so it matches any position. */
const ANY = 1;
/** A sum with more choices of its letters than this is not searched for its terms. */
const MOST_CHOICES = 20_000;

/** Whether two cells line up once their arrays are broadcast together. */
export function linesUp(a: Cell, b: Cell): boolean {
  return a.index.every((_, count) => {
    const axis = -1 - count;
    const broadcast = a.shape.at(axis) === ANY || (b.shape.at(axis) ?? ANY) === ANY;
    return broadcast || a.index.at(axis) === b.index.at(axis);
  });
}

/** The cell of an array of this shape that is broadcast to `index`. */
export const beneath = (index: number[], shape: number[]) =>
  shape.map((length, axis) => (length === ANY ? 0 : (index.at(axis - shape.length) ?? 0)));

/** Undefined where the reply holds only a corner, and the cell is outside it. */
export const cellAt = (value: unknown, index: number[]) =>
  index.reduce<unknown>((part, at) => (part as unknown[] | undefined)?.[at], value);

/**
 * The terms of one cell of a sum, each as the index of every factor. An index may lie outside its
 * array, in a convolution's padding. Null if there are too many to find.
 */
export function termsOf(
  sum: { lengths: Letters; factors: { axes: Axes }[]; answer: Axes },
  index: number[],
): number[][][] | null {
  const letters: Letters = { "": 1 };
  sum.answer.forEach((axis, place) => {
    const [only, ...others] = Object.keys(axis);
    if (only && others.length === 0) letters[only] = index[place] ?? 0;
  });
  const free = Object.entries(sum.lengths).filter(([letter]) => !(letter in letters));
  if (free.reduce((choices, [, length]) => choices * length, 1) > MOST_CHOICES) return null;

  const position = (axis: Letters) =>
    Object.entries(axis).reduce((at, [letter, step]) => at + step * (letters[letter] ?? 0), 0);
  const terms: number[][][] = [];
  function choose(from: number) {
    const [letter, length = 0] = free[from] ?? [];
    if (letter === undefined) {
      const leadsHere = sum.answer.every((axis, place) => position(axis) === index[place]);
      if (leadsHere) terms.push(sum.factors.map(({ axes }) => axes.map(position)));
      return;
    }
    for (let at = 0; at < length; at++) {
      letters[letter] = at;
      choose(from + 1);
    }
  }
  choose(0);
  return terms;
}

/** The cells of a broadcast array that are copies of one cell of the original. */
export function copiesOf({ index, shape }: Cell, broadcast: number[]): number[][] | null {
  const axes = broadcast.map((_, axis) => ({ [`axis ${axis}`]: 1 }));
  const answer = shape.map((length, axis) => (length === ANY ? {} : axes.at(axis - shape.length)));
  const lengths = Object.fromEntries(broadcast.map((length, axis) => [`axis ${axis}`, length]));
  const terms = termsOf({ lengths, factors: [{ axes }], answer: answer as Axes }, index);
  return terms?.flat() ?? null;
}

export function swapLastTwo(list: number[]): number[] {
  return [...list.slice(0, -2), ...list.slice(-2).reverse()];
}

/** A matrix, or each of a stack of them, with rows and columns swapped. */
export function transposed(value: unknown, axes: number): unknown {
  const rows = value as unknown[][];
  if (axes > 2) return rows.map((matrix) => transposed(matrix, axes - 1));
  return (rows[0] ?? []).map((_, column) => rows.map((row) => row[column]));
}
