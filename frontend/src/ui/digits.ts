/** Numbers as text, as the server's `digits.py` writes them. */
import type { Real, Scalar } from "../api/types";

/** Significant digits. */
export const [USUAL, MOST_TYPED, ALL] = [4, 12, 17];

const NOT_FINITE = { NaN: "NaN", Infinity: "∞", "-Infinity": "−∞" };

/** The number that a reader takes the printed digits for. A whole one under a million is kept. */
export function rounded(real: number, figures: number): number {
  if (figures >= ALL || (Number.isInteger(real) && Math.abs(real) < 1e6)) return real;
  // The nudge rounds a tie away from 0.
  return Number((Math.abs(real) < 1e300 ? real * (1 + 2 ** -51) : real).toPrecision(figures));
}

function realDigits(real: Real, figures: number): string {
  if (typeof real === "string") return NOT_FINITE[real];
  const shown = rounded(real, figures);
  const size = Math.abs(shown);
  // 12345.6 is not written 12350, which would claim a fifth digit.
  const largest = figures >= ALL ? 1e16 : shown === real ? 1e6 : 10 ** Math.max(figures, USUAL);
  const isPlain = size === 0 || (size >= 1e-4 && size < largest);
  const text = isPlain ? String(shown) : shown.toExponential();
  return text.replace("e+", "e").replaceAll("-", "−");
}

export function digits(value: unknown, figures = USUAL): string {
  const scalar = value as Scalar;
  if (typeof scalar !== "object") return realDigits(scalar, figures);
  const imaginary = realDigits(scalar.im, figures);
  return `${realDigits(scalar.re, figures)}${imaginary.startsWith("−") ? "" : "+"}${imaginary}j`;
}

/** Whether these digits say all of a number, but for its last bits: 0.1 + 0.2 is 0.3. */
export function isExact(value: unknown, figures: number): boolean {
  const scalar = value as Scalar;
  if (typeof scalar === "object") return isExact(scalar.re, figures) && isExact(scalar.im, figures);
  if (typeof scalar === "string") return true;
  return Math.abs(rounded(scalar, figures) - scalar) <= 1e-15 * Math.abs(scalar);
}

/** All the digits of numbers that are short enough to have been typed, such as 1.00001. */
export const figuresAsTyped = (cells: unknown[], otherwise = USUAL) =>
  cells.every((cell) => isExact(cell, MOST_TYPED)) ? MOST_TYPED : otherwise;
