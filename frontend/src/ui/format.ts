import type { TapeNode } from "../api/types";
import { allDigits } from "../state/store";
import { flatten, magnitude, shapeOf, sizeOf } from "./arrays";
import { ALL, digits, USUAL } from "./digits";

/** One number, to 4 significant digits, or all of them when the student has asked for that. */
export const formatNumber = (value: unknown, full = allDigits.value) =>
  digits(value, full ? ALL : USUAL);

/** As NumPy writes it: `(2, 3)`, `(3,)`. */
export function formatShape(shape: number[]): string {
  return `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;
}

/** A value on one line: a number, a short array's cells, or else the array's size and norm. */
export function formatBrief(
  value: unknown,
  shape = shapeOf(value),
  maxCells = 4,
  full = allDigits.value,
): string {
  const cells = (part: unknown): string =>
    Array.isArray(part) ? `[${part.map(cells).join(", ")}]` : formatNumber(part, full);
  const numbers = `${shape.join("×")} numbers`;
  if (sizeOf(shapeOf(value)) < sizeOf(shape)) return numbers;
  if (sizeOf(shape) <= maxCells) return cells(value);
  const norm = flatten(value).reduce<number>((sum, cell) => Math.hypot(sum, magnitude(cell)), 0);
  return `${numbers} of norm ${formatNumber(Number.isFinite(norm) ? norm : String(norm), full)}`;
}

/** What the page calls a node: `h₁`, or `h @ W2` for one that has no name. */
export const calledName = (node: TapeNode | undefined) =>
  node?.called ?? node?.title ?? node?.name ?? "";

/** "1 pass", "3 passes". */
export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}
