import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/types";
import type { Timeline } from "../state/timeline";
import { formatNumber } from "../ui/format";
import { Grid } from "../ui/Grid";
import { Latex } from "./Latex";
import { gridLimit, Operands } from "./Operands";
import { pointable } from "./pointing";

/** Characters in a formula that needs the whole width of a phone. */
const LONG = 28;

export interface Answer {
  numbers: unknown;
  shape: number[];
  kind: "value" | "gradient";
  label: string;
}

interface Props {
  working: Schemas["Working"] | Schemas["StepRule"];
  answer: Answer;
  timeline: Timeline;
  at: number;
  /** The right formula, where a fault has put a wrong one in its place. */
  correct?: Schemas["Written"] | undefined;
}

/** A calculation, line under line: the chain rule, the local derivative, the numbers. */
export function Lines({ working, answer, timeline, at, correct }: Props) {
  const { subject, formula, layout } = working;
  const isRule = "chain" in working;
  return (
    <>
      <div class={formula.text.length > LONG ? "lines long" : "lines"}>
        <Latex latex={subject.latex} />
        {isRule && <Line latex={working.chain.latex}>chain rule</Line>}
        {isRule && (
          <Line latex={formula.latex}>
            {correct ? "the right rule is " : "because "}
            <Latex latex={(correct ?? working.because).latex} />
          </Line>
        )}
        {isRule && !layout && <Line latex={equalities([working.numbers], answer)} />}
        {!isRule && (
          <Line latex={layout ? formula.latex : equalities([formula, working.numbers], answer)} />
        )}
      </div>
      {working.given && (
        <div class="given">
          <span class="remark">where</span>
          {working.given.map(({ latex }) => (
            <Latex latex={latex} />
          ))}
        </div>
      )}
      {layout && (
        <div class="grids">
          <Operands layout={layout} timeline={timeline} at={at} />
          <Equals>
            <AnswerGrid {...answer} />
          </Equals>
        </div>
      )}
    </>
  );
}

/** The less common words and signs of a formula. */
export function Terms({ terms }: Pick<Schemas["Working"], "terms">) {
  if (!terms) return null;
  return <p class="terms">{terms.map(({ term, meaning }) => [<b>{term}</b>, ` ${meaning}. `])}</p>;
}

function Line({ latex, children }: { latex: string; children?: ComponentChildren }) {
  return (
    <div class="line">
      <Latex latex={`{}=\\nobreak ${latex}`} />
      {children && <span class="remark">{children}</span>}
    </div>
  );
}

/** Keeps a sign on the same line as what follows it. */
export function Equals({ sign = "=", children }: { sign?: string; children: ComponentChildren }) {
  return (
    <div class="together">
      <span class="sign">{sign}</span>
      {children}
    </div>
  );
}

export function AnswerGrid({ numbers, shape, kind, label }: Answer) {
  return (
    <Grid
      value={numbers}
      kind={kind}
      label={label}
      limit={gridLimit(shape)}
      {...pointable(shape)}
    />
  );
}

/** `a = b = answer`, without saying anything twice. */
function equalities(sides: Schemas["Written"][], { numbers, kind }: Answer): string {
  const text = formatNumber(numbers);
  const digits = text
    .replaceAll("−", "-")
    .replace(/e(-?\d+)/g, "{\\times}10^{$1}")
    .replaceAll("∞", "\\infty ")
    .replaceAll("NaN", "\\mathrm{NaN}");
  const all = [...sides, { text, latex: `\\textcolor{${COLOURS[kind]}}{{${digits}}}` }];
  const distinct = all.filter((side, place) => side.text !== all[place + 1]?.text);
  return distinct.map((side) => side.latex).join(" = ");
}

const COLOURS = { value: "blue", gradient: "orange" };
