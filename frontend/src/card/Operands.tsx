import { useEffect } from "preact/hooks";
import type { Schemas } from "../api/types";
import { litCells } from "../state/store";
import type { Timeline } from "../state/timeline";
import { Grid } from "../ui/Grid";
import { feeds, swapLastTwo, transposed } from "./cells";
import { pointedCell } from "./pointing";

type Operand = Schemas["Operand"];

const [LONGEST_WHOLE, CORNER] = [6, 3];

/** An array that has to be cut anyway shows only a small corner. */
export const gridLimit = (shape: number[]) =>
  shape.some((length) => length > LONGEST_WHOLE) ? CORNER : LONGEST_WHOLE;

interface Props {
  layout: (Operand | string)[];
  timeline: Timeline;
  at: number;
}

/** A formula with a grid in place of each name. */
export function Operands({ layout, timeline, at }: Props) {
  const { nodes } = timeline.trace;
  const pointed = pointedCell.value;

  function shapeOf(item: Operand | string | undefined): number[] {
    if (typeof item !== "object") return [];
    const shape = nodes[item.node]?.shape ?? [];
    return item.transposed ? swapLastTwo(shape) : shape;
  }

  const isLit = (operand: Operand, place: number) => (index: number[]) => {
    const otherFactor = layout[place + (operand.cells === "row" ? 2 : -2)];
    const cell = { index, shape: shapeOf(operand) };
    return pointed !== null && feeds(operand.cells, cell, pointed, shapeOf(otherFactor).length);
  };

  useEffect(() => {
    if (!pointed) return;
    litCells.value = layout.flatMap((item, place) => {
      if (typeof item === "string") return [];
      const includes = (index: number[]) =>
        isLit(item, place)(item.transposed ? swapLastTwo(index) : index);
      return [{ node: item.node, part: item.part === "value" ? "value" : "gradient", includes }];
    });
    return () => {
      litCells.value = [];
    };
  }, [pointed, layout]);

  return layout.map((item, place) => {
    if (typeof item === "string") return <span class="sign">{item}</span>;
    const node = nodes[item.node];
    if (!node) return null;
    const whole = item.part === "gradient" ? timeline.gradient(node.id, at).total : node[item.part];
    const name = item.part === "value" ? node.name : `${item.part} of ${node.name}`;
    const turned = item.part === "value" ? `${name}ᵀ` : `(${name})ᵀ`;
    return (
      <Grid
        value={item.transposed ? transposed(whole, node.shape.length) : whole}
        shape={shapeOf(item)}
        kind={item.part === "value" ? "value" : "gradient"}
        label={item.transposed ? turned : name}
        limit={gridLimit(node.shape)}
        isLit={isLit(item, place)}
      />
    );
  });
}
