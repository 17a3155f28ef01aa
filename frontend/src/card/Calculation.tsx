import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/types";
import { allDigits, tracedRequest } from "../state/store";
import { formatNumber, formatShape } from "../ui/format";
import { Arrays } from "./Arrays";
import { swapLastTwo } from "./cells";
import { Latex } from "./Latex";
import { type CardProps, type Quantity, quantityOf, type Working } from "./quantities";

type Written = Schemas["Written"];

export interface Side extends Written {
  sign: string;
  caption?: ComponentChildren;
}

interface Props {
  working: Working;
  answer: Quantity;
  copies?: Quantity | undefined;
  /** The left side. An unnamed value has none: its formula is its name. */
  subject: Written | null;
  /** The sign after the left side. */
  sign?: string;
  card: CardProps;
}

/** A step's calculation: in symbols, and then in numbers or in grids. */
export function Calculation({ working, answer, copies, subject, sign = "=", card }: Props) {
  const { correct_formula: correct, summed_axes: axes } = card.step;
  const reason = "because" in working && !working.layout ? working.because : undefined;
  const caption = (correct ?? reason) && (
    <>
      {correct
        ? "the right rule is "
        : reason?.text.includes(" = ")
          ? "because "
          : "by the rule for "}
      <Latex latex={(correct ?? reason)?.latex ?? ""} />
    </>
  );
  const formula: Side = { ...working.formula, sign: "=", caption };
  const sides: Side[] = working.layout
    ? [axes ? summed(formula, axes) : formula]
    : [
        ...("chain" in working ? [{ ...working.chain, sign: "=", caption: "chain rule" }] : []),
        formula,
        ...numberSides(working, answer.numbers),
      ];
  const all = withoutRepeats(subject ? [{ ...subject, sign: "" }, ...sides] : sides);
  const signAt = (place: number) =>
    place === 1 && subject && sign !== "=" ? sign : (place > 0 && all[place]?.sign) || "";
  return (
    <div class="calculation">
      <div class="equation">
        {all.map((side, place) => (
          <span class="side">
            {side.text.length > (card.density.longestTypeset ?? Infinity) ? (
              `${signAt(place)} ${side.text}`
            ) : (
              <Latex latex={afterSign(signAt(place), side)} />
            )}
            {side.caption && <span class="remark">{side.caption}</span>}
          </span>
        ))}
        {working.layout && <Shapes working={working} answer={answer} copies={copies} card={card} />}
      </div>
      {working.layout && <Arrays working={working} answer={answer} copies={copies} card={card} />}
      {working.given && !working.parts && !card.density.isBare && (
        <div class="given">
          <span class="remark">where</span>
          {working.given.map(({ latex }) => (
            <Latex latex={latex} />
          ))}
        </div>
      )}
    </div>
  );
}

const LATEX_SIGNS: Record<string, string> = { "≈": "\\approx", "+=": "\\mathrel{{+}{=}}" };

export const afterSign = (sign: string, { latex }: Written) =>
  sign ? `{}${LATEX_SIGNS[sign] ?? sign}\\nobreak ${latex}` : latex;

/** The line of numbers and the answer, each after = or ≈. */
export function numberSides({ numbers, answer, rounded = [] }: Working, value: unknown): Side[] {
  const signOf = (side: "numbers" | "answer") => (rounded.includes(side) ? "≈" : "=");
  const sides = [{ ...numbers, sign: signOf("numbers") }];
  if (!answer) return sides;
  if (!allDigits.value) return [...sides, { ...answer, sign: signOf("answer") }];
  const text = formatNumber(value);
  const latex = `\\text{${text.replace("∞", "inf")}}`;
  return [...sides, { text, latex, sign: rounded.length > 0 ? "≈" : "=" }];
}

/** A side that says nothing new is left out. Its successor takes its place and its sign. */
export function withoutRepeats(sides: Side[]): Side[] {
  const kept: Side[] = [];
  for (const side of sides) {
    const repeated = kept.at(-1)?.text === side.text ? kept.pop() : undefined;
    kept.push({ ...side, sign: repeated?.sign ?? side.sign });
  }
  return kept;
}

export function summed(formula: Side, axes: number[]): Side {
  const over = `\\text{${axes.length > 1 ? "axes" : "axis"} ${axes.join(", ")}}`;
  const sum =
    tracedRequest.value?.fault === "mean_unbroadcast" ? "\\mathrm{mean}" : "\\sum\\nolimits";
  const inside = / /.test(formula.text.replace(/\([^()]*\)/g, ""))
    ? `\\left(${formula.latex}\\right)`
    : formula.latex;
  return { ...formula, text: `Σ ${formula.text}`, latex: `{\\textstyle${sum}_{${over}}}${inside}` };
}

/** `(5, 3) = (5, 4) @ (4, 3)`, where shapes change on the way. */
function Shapes({
  working,
  answer,
  copies,
  card,
}: Pick<Props, "working" | "answer" | "copies" | "card">) {
  if (copies)
    return (
      <span class="shapes">
        {formatShape(answer.shape)} from {formatShape(copies.shape)}
      </span>
    );
  const pieces = (working.layout ?? []).map((piece) => {
    if (typeof piece === "string") return piece;
    const { shape } = quantityOf(piece, working, card);
    return formatShape(piece.transposed ? swapLastTwo(shape) : shape);
  });
  const isPlain = pieces.length === 3 && ["@", "+", "−", "⊙", "/"].includes(pieces[1] ?? "");
  if (!isPlain || pieces.includes("()") || answer.shape.length === 0) return null;
  return (
    <span class="shapes">
      {formatShape(answer.shape)} = {pieces.join(" ")}
    </span>
  );
}
