import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { shapeOf } from "./arrays";
import { formatNumber, formatShape } from "./format";
import "./grid.css";

interface GridProps {
  value: unknown;
  /** The true shape. Where `value` holds only a corner of it, dots stand for the rest. */
  shape?: number[];
  kind: "value" | "gradient" | "plain";
  /** Written under the grid, before the shape. */
  label?: ComponentChildren;
  /** The most rows, columns and matrices to draw. */
  limit?: number;
  isLit?: (index: number[]) => boolean;
  /** Called with the cell under the pointer or the arrow keys, and with null on leaving. */
  onPoint?: (index: number[] | null) => void;
}

const MOVES: Record<string, [axisFromEnd: number, by: number]> = {
  ArrowLeft: [1, -1],
  ArrowRight: [1, 1],
  ArrowUp: [2, -1],
  ArrowDown: [2, 1],
  PageUp: [3, -1],
  PageDown: [3, 1],
};

/** A number, a vector, a matrix or a stack of matrices, with its shape. */
export function Grid({ value, kind, label, limit = 8, isLit, onPoint, ...props }: GridProps) {
  const [pointed, setPointed] = useState<number[] | null>(null);
  const shape = props.shape ?? shapeOf(value);
  const shown = shapeOf(value).map((length) => Math.min(length, limit));
  const isCut = (axis: number) => (shown.at(axis) ?? 1) < (shape.at(axis) ?? 1);

  function point(index: number[] | null) {
    if (!onPoint) return;
    setPointed(index);
    onPoint(index);
  }

  function onKeyDown(event: KeyboardEvent) {
    const [axisFromEnd, by] = MOVES[event.key] ?? [];
    if (!axisFromEnd || !by || !pointed) return;
    event.preventDefault();
    const axis = shown.length - axisFromEnd;
    const moved = (at: number) => Math.max(0, Math.min(at + by, (shown[axis] ?? 1) - 1));
    point(pointed.map((at, which) => (which === axis ? moved(at) : at)));
  }

  const cell = (number: unknown, index: number[]) => (
    <td
      class={String(pointed) === String(index) ? "pointed" : isLit?.(index) ? "lit" : undefined}
      title={formatNumber(number, true)}
      onPointerEnter={() => point(index)}
    >
      {formatNumber(number)}
    </td>
  );
  const row = (numbers: unknown[], index: number[]) => (
    <tr>
      {numbers.slice(0, limit).map((number, column) => cell(number, [...index, column]))}
      {isCut(-1) && <td class="more">⋯</td>}
    </tr>
  );

  function block(part: unknown, index: number[]): ComponentChildren {
    const axes = shown.length - index.length;
    const items = Array.isArray(part) ? part.slice(0, limit) : [];
    if (axes > 2) {
      const blocks = items.map((item, at) => block(item, [...index, at]));
      return [blocks, isCut(-axes) && <span class="more">⋯</span>];
    }
    return (
      <table>
        {index.length > 0 && <caption>[{index.join(", ")}]</caption>}
        <tbody>
          {axes === 0 && <tr>{cell(part, index)}</tr>}
          {axes === 1 && row(items, index)}
          {axes === 2 && items.map((item, at) => row(item, [...index, at]))}
          {axes === 2 && isCut(-2) && (
            <tr>
              <td class="more" colSpan={shown.at(-1)}>
                ⋮
              </td>
            </tr>
          )}
        </tbody>
      </table>
    );
  }

  return (
    <figure
      class={`grid ${kind}`}
      tabIndex={onPoint && 0}
      onFocus={() => point(pointed ?? shown.map(() => 0))}
      onBlur={() => point(null)}
      onPointerLeave={(event) => event.pointerType === "mouse" && point(null)}
      onKeyDown={onKeyDown}
    >
      <div class="blocks">{block(value, [])}</div>
      <figcaption>
        {label} {shape.length > 0 && <span class="muted">{formatShape(shape)}</span>}
      </figcaption>
    </figure>
  );
}
