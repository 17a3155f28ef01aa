import { signal } from "@preact/signals";
import { type Cell, linesUp } from "./cells";

/** The cell of an answer or a gradient that the student points at. */
export const pointedCell = signal<Cell | null>(null);

/** What makes a `Grid` of this shape point at its cells, and light those that line up. */
export function pointable(shape: number[]) {
  const pointed = pointedCell.value;
  return {
    shape,
    isLit: (index: number[]) => pointed !== null && linesUp({ index, shape }, pointed),
    onPoint: (index: number[] | null) => {
      pointedCell.value = index && { index, shape };
    },
  };
}
