import type { Real, Scalar } from "../api/types";

/** The elements of a number or an array, in reading order. */
export const flatten = (value: unknown): unknown[] => [value].flat(Infinity);

/** The shape of nested lists. Of a truncated array, this is the shape of its corner. */
export function shapeOf(value: unknown): number[] {
  return Array.isArray(value) ? [value.length, ...shapeOf(value[0])] : [];
}

export const sizeOf = (shape: number[]) => shape.reduce((product, length) => product * length, 1);

/** The index of an array's n-th element. */
export function indexOf(element: number, shape: number[]): number[] {
  const index = [];
  let rest = element;
  for (const length of shape.toReversed()) {
    index.unshift(rest % length);
    rest = Math.floor(rest / length);
  }
  return index;
}

/** `x`, or `W[0, 2]`. */
export function cellName(name: string, shape: number[], element: number): string {
  return shape.length > 0 ? `${name}[${indexOf(element, shape).join(", ")}]` : name;
}

export function magnitude(value: unknown): number {
  const scalar = value as Scalar;
  return typeof scalar === "object"
    ? Math.hypot(Number(scalar.re), Number(scalar.im))
    : Math.abs(Number(scalar));
}

/** A number in the API's form, which spells what is not finite. */
export const asReal = (number: number) =>
  (Number.isFinite(number) ? number : String(number)) as Real;

/** The 2-norm of all the elements. */
export const normOf = (value: unknown): Real =>
  asReal(flatten(value).reduce<number>((norm, one) => Math.hypot(norm, magnitude(one)), 0));
