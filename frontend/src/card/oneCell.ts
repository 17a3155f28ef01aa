/** The arithmetic of one cell of an answer, written out, and the cells that go into it. */
import { allDigits } from "../state/store";
import { ALL, digits, isExact, USUAL } from "../ui/digits";
import { beneath, type Cell, cellAt, copiesOf, termsOf } from "./cells";
import { pooledCell } from "./pooling";
import {
  type CardProps,
  keyOf,
  type Operand,
  type Quantity,
  quantityOf,
  type Working,
} from "./quantities";
import { figuresOf, inBrackets, printedSum, type Term } from "./sums";

export interface CellWorking {
  /** All that comes before the answer, with its sign. A line may break at any space. */
  left: string;
  /** If `left` is a sum that was cut short: the whole of it. */
  uncut?: () => string;
  answer: string;
  /** The cells that go into it, by the key of their array. */
  sources: Map<string, Set<string>>;
}

export const COPIES = "copies";
/** On the card, and while its cell is pointed at. A longer sum says how many terms it has. */
const [MOST_NUMBERS, MOST_WHEN_POINTED] = [36, 300];

const leastFigures = () => (allDigits.value ? ALL : USUAL);

export function cellOfFormula(
  working: Working,
  answer: Quantity,
  index: number[],
  card: CardProps,
): CellWorking {
  const sources: CellWorking["sources"] = new Map();
  const readInside = (operand: Operand, place?: number[]) => {
    const { numbers, shape, isTyped }: Quantity = quantityOf(operand, working, card);
    const at = place ?? beneath(index, shape);
    if (at.some((position, axis) => position < 0 || position >= (shape[axis] ?? 0))) return null;
    sources.set(keyOf(operand), (sources.get(keyOf(operand)) ?? new Set<string>()).add(`${at}`));
    return { number: cellAt(numbers, at), isTyped: isTyped ?? false };
  };
  // A convolution's padding is zeros.
  const read = (operand: Operand, place?: number[]) => readInside(operand, place) ?? { number: 0 };
  const result = cellAt(answer.numbers, index);

  const pooled =
    working.cell_pooling && pooledCell(working.cell_pooling, index, readInside, leastFigures());
  if (pooled) {
    const isSum = pooled.terms.length > 1;
    const { left, answer } = isSum ? writtenSum(pooled.terms, result) : alone(result);
    return { left: `${pooled.words} ${isSum ? "is " : ""}${left}`, answer, sources };
  }

  const found = working.cell_sum?.map((sum) =>
    termsOf(sum, index)?.map((places) => ({
      factors: sum.factors.map(({ operand }, factor) => read(operand, places[factor])),
    })),
  );
  if (found?.every((terms) => terms !== undefined)) {
    return { ...writtenSum(found.flat(), result, working.cell_sum?.[0]?.divisor), sources };
  }

  const pieces = working.cell?.map((piece) => (typeof piece === "string" ? piece : read(piece)));
  if (!pieces || pieces.some((one) => typeof one !== "string" && one.number === undefined)) {
    return { ...alone(result), sources };
  }
  const [first, sign, second] = pieces;
  const isSum = pieces.length === 3 && (sign === "+" || sign === "−");
  if (isSum && typeof first === "object" && typeof second === "object") {
    const terms = [{ factors: [first] }, { factors: [second], isSubtracted: sign === "−" }];
    return { ...writtenSum(terms, result), sources };
  }
  if (pieces.length === 1 && typeof first === "object") return { ...alone(result), sources };

  const figures = Math.max(working.digits ?? USUAL, leastFigures());
  let exact = isExact(result, leastFigures());
  const written = pieces.map((piece, place) => {
    if (typeof piece === "string") return piece.replaceAll("⊙", "·");
    exact &&= isExact(piece.number, figuresOf(piece, figures));
    const text = digits(piece.number, figuresOf(piece, figures));
    const [before = "", after = ""] = [pieces[place - 1], pieces[place + 1]].map(
      (p) => `${p ?? ""}`,
    );
    if (/^[²^]/.test(after)) return /^−|[ej]/.test(text) ? `(${text})` : text;
    return /[-+−·⊙/^]$/.test(before) ? inBrackets(text) : inBrackets(text, false);
  });
  const left = written.join(" ").replace(/([(/^]|^−|\(−) | (?=[)/²^,])/g, "$1");
  return { left: `${left} ${exact ? "=" : "≈"}`, answer: digits(result, leastFigures()), sources };
}

/** A cell of a broadcast operand's gradient: the sum over its copies. */
export function cellOfCopies(
  copies: Quantity,
  sent: Quantity,
  cell: Cell,
  isAveraged: boolean,
): CellWorking {
  const [places, result] = [copiesOf(cell, copies.shape), cellAt(sent.numbers, cell.index)];
  const sources = new Map([[COPIES, new Set(places?.map(String))]]);
  if (!places) return { ...alone(result), sources };
  const terms = places.map((place) => ({ factors: [{ number: cellAt(copies.numbers, place) }] }));
  return { ...writtenSum(terms, result, isAveraged ? terms.length : 1), sources };
}

function alone(result: unknown) {
  const figures = leastFigures();
  return { left: isExact(result, figures) ? "=" : "≈", answer: digits(result, figures) };
}

function writtenSum(
  terms: Term[],
  result: unknown,
  divisor = 1,
  most = MOST_NUMBERS,
): Omit<CellWorking, "sources"> {
  if (terms.length === 0) return alone(result);
  const unknown = terms.findIndex((term) => term.factors.some((f) => f.number === undefined));
  const fitting = Math.floor(most / (terms[0]?.factors.length ?? 1));
  const isWhole = unknown < 0 && terms.length <= fitting;
  const shown = isWhole ? terms : terms.slice(0, Math.min(fitting / 3, unknown < 0 ? 99 : unknown));
  const sum = printedSum(shown, isWhole ? result : "NaN", divisor, leastFigures());
  const products = sum.terms.map((factors, place) => {
    const product = factors
      .map((text, at) => inBrackets(text, place + at > 0))
      .join("\u00a0·\u00a0");
    return place === 0 ? product : `${shown[place]?.isSubtracted ? "−" : "+"}\u00a0${product}`;
  });
  if (!isWhole) products.push(`+ ⋯ (${terms.length.toLocaleString("en")} terms)`);
  const left = divisor > 1 ? `(${products.join(" ")}) / ${divisor}` : products.join(" ");
  if (isWhole) return { left: `${left} ${sum.sign}`, answer: sum.answer };
  const cut = { left: `${left} ≈`, answer: digits(result, leastFigures()) };
  if (unknown >= 0 || terms.flatMap((term) => term.factors).length > MOST_WHEN_POINTED) return cut;
  return { ...cut, uncut: () => writtenSum(terms, result, divisor, MOST_WHEN_POINTED).left };
}
