import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { allDigits } from "../state/store";
import { flatten, magnitude, shapeOf } from "./arrays";
import { ALL, digits, USUAL } from "./digits";
import { formatShape } from "./format";
import { Squares } from "./Squares";
import "./grid.css";

export interface GridProps {
  value: unknown;
  /** The true shape. Where `value` holds only a corner of it, dots stand for the rest. */
  shape?: number[];
  kind: "value" | "gradient" | "plain";
  /** Written under the grid, before the shape. */
  label?: ComponentChildren;
  /** The most rows, columns and matrices to draw. */
  limit?: number;
  figures?: number;
  /** A square for each cell in place of its digits, in a picture at most this many em high. */
  squares?: number | undefined;
  /** Its numbers are only rounding noise, so their sizes mean nothing. */
  isNoise?: boolean | undefined;
  isLit?: (index: number[]) => boolean;
  /** The cells that are outlined while none is pointed at, as an example. */
  isSample?: (index: number[]) => boolean;
  /** Called with the cell under the pointer or the arrow keys, and with null on leaving. */
  onPoint?: (index: number[] | null) => void;
}

/** How one cell is drawn. `share` is its size beside the largest, from 0 to 1. */
export interface CellLook {
  mark: string | undefined;
  share: number;
  onPointerEnter: () => void;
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
export function Grid(props: GridProps) {
  const { value, kind, label, squares, isNoise, isLit, isSample, onPoint } = props;
  const [pointed, setPointed] = useState<number[] | null>(null);
  const limit = squares ? Infinity : (props.limit ?? 8);
  const figures = allDigits.value ? ALL : (props.figures ?? USUAL);
  const shape = props.shape ?? shapeOf(value);
  const shown = shapeOf(value).map((length) => Math.min(length, limit));
  const isCut = (axis: number) => (shown.at(axis) ?? 1) < (shape.at(axis) ?? 1);
  const sizes = flatten(value).map(magnitude).filter(Number.isFinite);
  const largest = sizes.reduce((a, b) => Math.max(a, b), 0);

  function point(index: number[] | null) {
    if (!onPoint) return;
    setPointed(index);
    onPoint(index);
  }

  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    if (event.key === "Escape") {
      event.preventDefault();
      return event.currentTarget.blur();
    }
    const [axisFromEnd, by] = MOVES[event.key] ?? [];
    if (!axisFromEnd || !by || !pointed) return;
    event.preventDefault();
    const axis = shown.length - axisFromEnd;
    const moved = (at: number) => Math.max(0, Math.min(at + by, (shown[axis] ?? 1) - 1));
    point(pointed.map((at, which) => (which === axis ? moved(at) : at)));
  }

  function lookOf(number: unknown, index: number[]): CellLook {
    const lit = isLit?.(index) ? "lit" : isSample?.(index) ? "sample" : undefined;
    return {
      mark: String(pointed) === String(index) ? "pointed" : lit,
      share: isNoise ? 0 : Math.min(1, magnitude(number) / largest) || 0,
      onPointerEnter: () => point(index),
    };
  }

  function cell(number: unknown, index: number[]) {
    const { mark, share, onPointerEnter } = lookOf(number, index);
    return (
      <td
        class={mark}
        data-zero={isNoise || number === 0 || undefined}
        style={{ "--share": shape.length > 0 ? share.toFixed(2) : 0.3 }}
        title={digits(number, ALL)}
        onPointerEnter={onPointerEnter}
      >
        {digits(number, figures)}
      </td>
    );
  }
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
        {index.length > 0 && shape.slice(0, -2).some((length) => length > 1) && (
          <caption>[{index.join(", ")}]</caption>
        )}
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

  const isCorner = squares && shape.some((_, axis) => isCut(axis));
  return (
    <figure
      class={`grid ${kind}`}
      tabIndex={onPoint && 0}
      onFocus={() => point(pointed ?? shown.map(() => 0))}
      onBlur={() => point(null)}
      onPointerLeave={(event) => event.pointerType === "mouse" && point(null)}
      onKeyDown={onKeyDown}
    >
      <div>
        <div class="blocks">
          {squares ? <Squares value={value} height={squares} lookOf={lookOf} /> : block(value, [])}
        </div>
      </div>
      <figcaption>
        {isCorner && "a corner of "}
        {label} {shape.length > 0 && <span class="muted shape">{formatShape(shape)}</span>}
      </figcaption>
    </figure>
  );
}
