/** What the inspector says and draws of an array that it has whole. */

import type { Scalar } from "../api/types";
import { LEVELS } from "../graph/marks";
import { asReal, flatten, magnitude, normOf } from "../ui/arrays";
import { formatNumber } from "../ui/format";

const MOST_CELLS_A_SIDE = 96;

/** A complex number counts by its size, with the sign of its real part. */
function signed(number: unknown): number {
  const scalar = number as Scalar;
  if (typeof scalar !== "object") return Number(scalar);
  return magnitude(scalar) * (Number(scalar.re) < 0 ? -1 : 1);
}

export function summaryOf(array: unknown) {
  const elements = flatten(array);
  const isComplex = typeof elements[0] === "object";
  let [low, high, largest, zeros] = [Infinity, -Infinity, 0, 0];
  for (const number of elements.map(isComplex ? magnitude : signed)) {
    [low, high] = [Math.min(low, number), Math.max(high, number)];
    if (Number.isFinite(number)) largest = Math.max(largest, Math.abs(number));
    if (number === 0) zeros++;
  }
  const share = Math.round((100 * zeros) / elements.length);
  const percent = zeros % elements.length === 0 ? share : Math.max(1, Math.min(share, 99));
  const [from, to] = [low, high].map((end) => formatNumber(asReal(end)));
  const facts = [
    `norm ${formatNumber(normOf(array))}`,
    `${isComplex ? "sizes " : ""}from ${from} to ${to}`,
    `${percent}% zeros`,
  ];
  return { facts, largest };
}

/** A matrix as the letters of `marks`. Where neighbours must merge, the largest stands for all. */
export function cellsOf(matrix: unknown[][], largest: number): string {
  const [down = 1, across = 1] = [matrix.length, matrix[0]?.length ?? 1].map((length) =>
    Math.ceil(length / MOST_CELLS_A_SIDE),
  );
  const merged: number[][] = [];
  matrix.forEach((numbers, i) => {
    if (i % down === 0) merged.push([]);
    const row = merged.at(-1) ?? [];
    numbers.map(signed).forEach((number, j) => {
      const at = Math.floor(j / across);
      const held = row[at] ?? 0;
      row[at] = Number.isNaN(held) || Math.abs(held) > Math.abs(number) ? held : number;
    });
  });
  const letter = (number: number) => {
    if (!Number.isFinite(number)) return "!";
    const level = Math.max(1, Math.round((LEVELS * Math.abs(number)) / largest));
    return number === 0 ? "." : (number > 0 ? "abcdefgh" : "ABCDEFGH")[level - 1];
  };
  return merged.map((row) => row.map(letter).join("")).join(" ");
}
