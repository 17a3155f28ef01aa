/** Sums of products, with enough digits to hold as they are printed. */
import { ALL, digits, isExact, MOST_TYPED, rounded, USUAL } from "../ui/digits";

export interface Factor {
  number: unknown;
  /** It is a number of an input or a constant, which keeps the digits that it was typed with. */
  isTyped?: boolean;
}

export interface Term {
  factors: Factor[];
  isSubtracted?: boolean;
}

export interface PrintedSum {
  /** For each term, its factors. */
  terms: string[][];
  sign: "=" | "≈";
  answer: string;
}

const LADDER = [USUAL, 5, 6, 8, 10, MOST_TYPED, ALL];
const LONGEST_EXACT = 8;
const TOLERANCE = 1e-3;
/** Of the largest term: what is left when terms cancel has no digits to get right. */
const NOISE = 1e-13;

export const figuresOf = ({ number, isTyped }: Factor, figures: number) =>
  isTyped && isExact(number, MOST_TYPED) ? MOST_TYPED : figures;

/** Worked out from the printed numbers, the sum gives the printed answer to one part in 1,000. */
export function printedSum(terms: Term[], answer: unknown, divisor = 1, least = USUAL): PrintedSum {
  const factors = terms.flatMap((term) => term.factors);
  const print = (figures: number, sign: PrintedSum["sign"], shown: string) => ({
    terms: terms.map((term) => term.factors.map((f) => digits(f.number, figuresOf(f, figures)))),
    sign,
    answer: shown,
  });
  if (typeof answer !== "number" || factors.some(({ number }) => typeof number !== "number")) {
    const exact = [...factors, { number: answer }].every(({ number }) => isExact(number, least));
    return print(least, exact ? "=" : "≈", digits(answer, least));
  }

  const products = (figures: number) =>
    terms.map(({ factors, isSubtracted }) =>
      factors.reduce(
        (product, one) => product * rounded(one.number as number, figuresOf(one, figures)),
        (isSubtracted ? -1 : 1) / divisor,
      ),
    );
  const total = (figures: number) => products(figures).reduce((a, b) => a + b, 0);
  const largest = products(ALL).reduce((most, term) => Math.max(most, Math.abs(term)), 0);
  const isNoise = Math.abs(answer) <= NOISE * largest;
  const shown = isNoise ? 0 : rounded(answer, least);
  const allowed = TOLERANCE * (isNoise ? largest : Math.abs(shown));
  const holds = (figures: number) =>
    figures >= least && Math.abs(total(figures) - shown) <= allowed;
  const figures = LADDER.find(holds) ?? least;

  const equals = (number: number) =>
    Math.abs(total(figures) - number) <= Math.min(1e-15 * largest, 1e-9 * Math.abs(number || 1));
  if (equals(shown) && !(isNoise && answer)) return print(figures, "=", digits(shown, least));
  const areExact = factors.every((one) => isExact(one.number, figuresOf(one, figures)));
  if (areExact && !isNoise && equals(rounded(answer, LONGEST_EXACT))) {
    return print(figures, "=", digits(answer, LONGEST_EXACT));
  }
  return print(figures, "≈", digits(isNoise ? 0 : answer, least));
}

/** `3 · (−2)`, and `(3+4j) · 2`. */
export const inBrackets = (text: string, followsASign = true) =>
  text.endsWith("j") || (followsASign && text.startsWith("−")) ? `(${text})` : text;
