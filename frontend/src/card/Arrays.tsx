import { useEffect } from "preact/hooks";
import { litCells, tracedRequest } from "../state/store";
import { flatten } from "../ui/arrays";
import { USUAL } from "../ui/digits";
import { After, ArrayGrid, PointableGrid } from "./ArrayGrid";
import { CellLine } from "./CellLine";
import { beneath, swapLastTwo, transposed } from "./cells";
import { COPIES, cellOfCopies, cellOfFormula } from "./oneCell";
import { cellInFocus, pointedCell } from "./pointing";
import {
  type CardProps,
  keyOf,
  type Operand,
  type Quantity,
  quantityOf,
  type Working,
} from "./quantities";

const MOST_GRIDS = 5;

interface Props {
  working: Working;
  answer: Quantity;
  /** Where the answer is a sum over broadcast copies: what the formula gives each copy. */
  copies?: Quantity | undefined;
  card: CardProps;
}

/** The formula with a grid in place of each name, answer first, and one cell of it written out. */
export function Arrays({ working, answer, copies, card }: Props) {
  const { isTight, isBrief, isBare } = card.density;
  const pointed = pointedCell.value;
  const isAveraged = tracedRequest.value?.fault === "mean_unbroadcast";
  const focus = copies && `${pointed?.shape}` === `${copies.shape}` ? copies : answer;
  const index = cellInFocus(focus);
  const cell =
    flatten(focus.numbers).length === 0
      ? null
      : copies && focus === answer
        ? cellOfCopies(copies, answer, { index, shape: answer.shape }, isAveraged)
        : cellOfFormula(working, focus, index, card);
  const pieces = piecesOf(working);
  const operands = pieces.filter((piece) => typeof piece !== "string");
  const marks = (key: string, turn = (at: number[]) => at) => {
    const isSource = (at: number[]) => cell?.sources.get(key)?.has(`${turn(at)}`) ?? false;
    // Outlining every cell of an array would single out none.
    return pointed ? { isLit: isSource } : answer.shape.length > 0 ? { isSample: isSource } : {};
  };

  useEffect(() => {
    if (!pointed) return;
    const whole = operands.filter((operand) => operand.of_parts === undefined);
    litCells.value = whole.map((operand) => ({
      node: operand.node,
      part: operand.part === "value" ? "value" : "gradient",
      includes: (at) => cell?.sources.get(keyOf(operand))?.has(`${at}`) ?? false,
    }));
    return () => {
      litCells.value = [];
    };
  }, [pointed, working]);

  const isRounded = working.rounded?.includes("numbers");
  const usual = isTight && isRounded ? USUAL - 1 : USUAL;
  const needed = working.cell && (working.digits ?? USUAL) > USUAL ? working.digits : usual;
  const grid = (operand: Operand) => (
    <ArrayGrid
      of={turned(quantityOf(operand, working, card), operand)}
      isOperand
      figures={needed ?? usual}
      {...marks(keyOf(operand), operand.transposed ? swapLastTwo : undefined)}
    />
  );
  // Each grid stays on one line with the sign before it, and the last with the brackets after it.
  const formula = (opening: string) =>
    pieces.map((piece, place) => {
      if (typeof piece === "string") return pieces.length === 1 && `${opening} ${piece}`;
      const [before, after] = [pieces[place - 1], place === pieces.length - 2 && pieces.at(-1)];
      const signs = [piece === operands[0] && opening, typeof before === "string" && before];
      return (
        <After sign={signs.filter(Boolean).join(" ")}>
          {grid(piece)}
          {typeof after === "string" && <span class="sign">{after}</span>}
        </After>
      );
    });
  const sign = working.rounded ? "≈" : "=";
  const isSample = (at: number[]) => !pointed && `${at}` === `${beneath(index, answer.shape)}`;
  return (
    <>
      <div class="grids">
        <PointableGrid of={answer} figures={usual} {...(index.length > 0 && { isSample })} />
        {copies && (
          <After sign={`${sign} ${isAveraged ? "mean of" : "Σ"}`}>
            <PointableGrid of={copies} isOperand figures={usual} {...marks(COPIES)} />
          </After>
        )}
        {!copies && !isBare && formula(sign)}
        {copies && pieces.length > 1 && !isBrief && formula("from")}
      </div>
      {cell && (cell.left.length > 1 || index.length > 0) && (
        <CellLine cell={cell} index={index} of={focus} />
      )}
    </>
  );
}

/** A part such as `softmax(z)` says more as its own numbers than as those of `z`. */
function piecesOf({ layout = [], cell = [], parts }: Working) {
  const grids = cell.filter((piece) => typeof piece !== "string").length;
  return parts && grids <= MOST_GRIDS ? cell : layout;
}

function turned(quantity: Quantity, operand: Operand): Quantity {
  if (!operand.transposed) return quantity;
  const { numbers, shape, label } = quantity;
  return {
    ...quantity,
    numbers: transposed(numbers, shape.length),
    shape: swapLastTwo(shape),
    isTurned: true,
    label: label.includes(" ") ? `(${label})ᵀ` : `${label}ᵀ`,
  };
}
