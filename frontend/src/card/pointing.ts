import { signal } from "@preact/signals";
import { flatten, indexOf, magnitude, shapeOf } from "../ui/arrays";
import type { Cell } from "./cells";
import type { Quantity } from "./quantities";

/** The cell of an answer or a gradient that the student points at. */
export const pointedCell = signal<Cell | null>(null);

export const pointAt = (shape: number[]) => (index: number[] | null) => {
  pointedCell.value = index && { index, shape };
};

/** The cell that a card is about: the one pointed at, or else the largest, as an example. */
export function cellInFocus({ numbers, shape, isNoise }: Quantity): number[] {
  const pointed = pointedCell.value;
  if (pointed && `${pointed.shape}` === `${shape}`) return pointed.index;
  const sizes = flatten(numbers).map(magnitude);
  const largest = sizes.reduce((best, size, at) => (size > (sizes[best] ?? 0) ? at : best), 0);
  return indexOf(isNoise ? 0 : largest, shapeOf(numbers));
}
