import type { Schemas } from "../api/types";

/** One cell of an array. */
export interface Cell {
  index: number[];
  shape: number[];
}

/** An axis of length 1 is broadcast, so it matches any position. */
const ANY = 1;

/** Whether two cells line up once their arrays are broadcast together. */
export function linesUp(a: Cell, b: Cell): boolean {
  return a.index.every((_, count) => {
    const axis = -1 - count;
    const broadcast = a.shape.at(axis) === ANY || (b.shape.at(axis) ?? ANY) === ANY;
    return broadcast || a.index.at(axis) === b.index.at(axis);
  });
}

/**
 * Whether a cell of an operand goes into `answer`. `otherAxes` counts the axes of the other factor
 * of a matrix product: against a vector, the answer has one axis fewer.
 */
export function feeds(
  cells: Schemas["Operand"]["cells"],
  cell: Cell,
  answer: Cell,
  otherAxes: number,
): boolean {
  if (cells === undefined) return false;
  if (cells === "same") return linesUp(cell, answer);
  if (cells === "per_row") {
    return linesUp({ index: [...cell.index, 0], shape: [...cell.shape, ANY] }, answer);
  }
  if (cell.shape.length === 1) return true;
  const summed = cells === "row" ? -1 : -2;
  if (otherAxes === 1) {
    const rest = { index: cell.index.toSpliced(summed, 1), shape: cell.shape.toSpliced(summed, 1) };
    return linesUp(rest, answer);
  }
  return linesUp({ ...cell, shape: cell.shape.with(summed, ANY) }, answer);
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
