import type { Real, Scalar } from "../api/types";
import { allDigits } from "../state/store";
import { shapeOf, sizeOf } from "./arrays";

const NOT_FINITE = { NaN: "NaN", Infinity: "∞", "-Infinity": "−∞" };

function formatReal(real: Real, full: boolean): string {
  if (typeof real === "string") return NOT_FINITE[real];
  const size = Math.abs(real);
  // The nudge rounds a tie away from 0, as the server does in formulas and drawings.
  const nudged = size < 1e300 ? real * (1 + 2 ** -51) : real;
  const rounded = full ? real : Number(nudged.toPrecision(4));
  // 12345 is not written 12350, which would claim a fifth digit.
  const plain =
    size === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < (full ? 1e16 : 1e4));
  const text = plain ? String(rounded) : rounded.toExponential();
  return text.replace("e+", "e").replaceAll("-", "−");
}

/** One number, to 4 significant digits, or all of them when the student has asked for that. */
export function formatNumber(value: unknown, full = allDigits.value): string {
  const scalar = value as Scalar;
  if (typeof scalar !== "object") return formatReal(scalar, full);
  const imaginary = formatReal(scalar.im, full);
  return `${formatReal(scalar.re, full)}${imaginary.startsWith("−") ? "" : "+"}${imaginary}j`;
}

/** As NumPy writes it: `(2, 3)`, `(3,)`. */
export function formatShape(shape: number[]): string {
  return `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;
}

/** A value on one line: a number, a short array's cells, or else the array's shape. */
export function formatBrief(
  value: unknown,
  shape = shapeOf(value),
  maxCells = 4,
  full = allDigits.value,
): string {
  const cells = (part: unknown): string =>
    Array.isArray(part) ? `[${part.map(cells).join(", ")}]` : formatNumber(part, full);
  const isShortAndWhole = sizeOf(shape) <= maxCells && sizeOf(shapeOf(value)) === sizeOf(shape);
  return isShortAndWhole ? cells(value) : `${formatShape(shape)} array`;
}

/** "1 pass", "3 passes". */
export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}
