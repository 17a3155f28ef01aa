import * as Plot from "@observablehq/plot";
import { useMemo, useState } from "preact/hooks";
import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { OwnGradients } from "../review/OwnGradients";
import { cellName, flatten, shapeOf, sizeOf } from "../ui/arrays";
import { count, formatNumber, formatShape } from "../ui/format";
import { Answered, NeedsInput, ViewNotes } from "./Answered";
import { Chart, GRADIENT, logScale, MUTED } from "./Chart";
import { passRequest } from "./request";

type Reply = Schemas["CheckReply"];
type Checked = Schemas["CheckedInput"];

const MOST_INPUTS = 50;
const MOST_ELEMENTS = 100;
/** Up to this many in all, arrays are listed without being asked for. */
const FEW_ELEMENTS = 6;
/** An error of exactly 0 has no place on a log scale. */
const FLOOR = 1e-17;
const VERDICTS = {
  agrees: "✓ agrees",
  explained: "≠ differs",
  wrong: "✗ wrong",
  unchecked: "not nudged",
};

export function Check() {
  const answer = useReply<Reply>("check", passRequest.value);
  return (
    <OwnGradients>
      <Answered answer={answer}>{(reply) => <Report reply={reply} />}</Answered>
    </OwnGradients>
  );
}

function Report({ reply }: { reply: Reply }) {
  const inputs = Object.entries(reply.inputs);
  if (inputs.length === 0) return <NeedsInput />;
  const isWrong = ([, input]: [string, Checked]) => Number(input.verdict === "wrong");
  const listed = inputs.toSorted((a, b) => isWrong(b) - isWrong(a)).slice(0, MOST_INPUTS);
  const blame = reply.notes.filter(({ code }) => code.startsWith("wrong_"));
  const elements = inputs.reduce((sum, [, input]) => sum + sizeOf(shapeOf(input.analytic)), 0);
  return (
    <>
      <p class={reply.ok ? undefined : "callout error"} role="status">
        <Headline reply={reply} /> {blame.map(({ message }) => message).join(" ")}
      </p>
      {reply.weights !== undefined && <Weights weights={flatten(reply.weights)} />}
      <ViewNotes notes={reply.notes.filter((note) => !blame.includes(note))} />
      <div class="scrolls" tabIndex={0}>
        <table aria-label="Gradients beside differences">
          <thead>
            <tr>
              <th>input</th>
              <th class="numeric">gradient</th>
              <th class="numeric">differences</th>
              <th class="numeric">error</th>
              <th>verdict</th>
            </tr>
          </thead>
          {listed.map(([name, input]) => (
            <InputRows key={name} name={name} input={input} few={elements <= FEW_ELEMENTS} />
          ))}
        </table>
      </div>
      {inputs.length > listed.length && (
        <p class="muted">And {count(inputs.length - listed.length, "more input")}.</p>
      )}
      {reply.errors.length > 1 && <ErrorChart errors={reply.errors} />}
    </>
  );
}

function Headline({ reply }: { reply: Reply }) {
  const verdicts = Object.values(reply.inputs).map(({ verdict }) => verdict);
  if (!reply.ok) return <strong>✗ The check fails.</strong>;
  if (verdicts.includes("explained")) {
    return <strong>No rule is wrong, though some numbers differ.</strong>;
  }
  if (!verdicts.includes("agrees")) return <strong>No input could be nudged.</strong>;
  return (
    <>
      <strong>✓ The gradients agree</strong> with the slopes measured by nudging each input.
    </>
  );
}

function Weights({ weights }: { weights: unknown[] }) {
  const listed = weights.slice(0, 3).map((weight) => formatNumber(weight));
  return (
    <p class="caption">
      The output is an array, so these are the gradients of its sum with the weights{" "}
      {listed.join(", ")}
      {weights.length > listed.length && " and so on"}. Under a plain sum, some wrong rules pass.
    </p>
  );
}

function InputRows({ name, input, few }: { name: string; input: Checked; few: boolean }) {
  const [chosen, setOpen] = useState<boolean | null>(null);
  const open = chosen ?? few;
  const shape = shapeOf(input.analytic);
  const elements = useMemo(() => {
    const analytic = flatten(input.analytic);
    const all = flatten(input.numeric).map((numeric, at) => ({
      at,
      numeric,
      gradient: analytic[at],
    }));
    return all.length > MOST_ELEMENTS ? all.filter(({ numeric }) => numeric !== null) : all;
  }, [input]);
  const number = (value: unknown) => (value === null ? "–" : formatNumber(value));
  const pair = (gradient: unknown, numeric: unknown) => (
    <>
      <td class="numeric gradient">{number(gradient)}</td>
      <td class="numeric">{number(numeric)}</td>
    </>
  );
  return (
    <tbody>
      <tr>
        <th scope="row">{name}</th>
        {shape.length === 0 ? (
          pair(input.analytic, input.numeric)
        ) : (
          <td class="numeric" colSpan={2}>
            <button type="button" class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
              {open ? "Hide" : "Show"} {formatShape(shape)} array
            </button>
          </td>
        )}
        <td class="numeric">
          {input.checked > 0 && formatNumber(Number(input.max_error.toPrecision(2)))}
        </td>
        <td class={input.verdict}>{VERDICTS[input.verdict]}</td>
      </tr>
      {open &&
        shape.length > 0 &&
        elements.slice(0, MOST_ELEMENTS).map(({ at, gradient, numeric }) => (
          <tr key={at}>
            <td class="muted">{cellName(name, shape, at)}</td>
            {pair(gradient, numeric)}
          </tr>
        ))}
      {open && elements.length > MOST_ELEMENTS && (
        <tr>
          <td class="muted" colSpan={5}>
            and {count(elements.length - MOST_ELEMENTS, "more element")}
          </td>
        </tr>
      )}
    </tbody>
  );
}

function ErrorChart({ errors }: Pick<Reply, "errors">) {
  const points = errors.map(({ h, error }) => ({ h, error: Math.max(error, FLOOR), zero: !error }));
  const best = points.reduce((a, b) => (b.error < a.error ? b : a));
  const [coarsest = best, finest = best] = [points[0], points.at(-1)];
  const falls = best.error < 1e-4;
  const truncation = falls && coarsest.error > 1e3 * Math.max(best.error, 1e-13);
  const rounding = falls && finest.error > 1e3 * best.error;
  const side = (point: typeof best, text: string, textAnchor: "start" | "end") =>
    Plot.text([point], {
      x: "h",
      y: "error",
      text: () => text,
      textAnchor,
      fill: MUTED,
      ...(textAnchor === "start" ? { dx: 44, dy: 4 } : { dx: -2, dy: -12 }),
    });
  const [hs, sizes] = [points.map(({ h }) => h), points.map(({ error }) => error)];
  const options = {
    x: { ...logScale(hs, "step h"), labelAnchor: "center" as const },
    y: logScale([...sizes, 1, 1e-12], "relative error"),
    marks: [
      Plot.line(points, { x: "h", y: "error", stroke: GRADIENT }),
      Plot.dot(points, { x: "h", y: "error", r: 3, fill: GRADIENT, filter: (p) => !p.zero }),
      Plot.dot(points, { x: "h", y: "error", r: 3, stroke: GRADIENT, filter: (p) => p.zero }),
      rounding ? side(finest, "rounding", "start") : null,
      truncation ? side(coarsest, "truncation", "end") : null,
    ],
  };
  const least = `${best.zero ? 0 : formatNumber(best.error, false)}, at h = ${formatNumber(best.h)}`;
  return (
    <Chart
      label={`The error against the step h. The least is ${least}.`}
      above={10.5}
      options={options}
    >
      Differences are (f(x + h) − f(x − h)) / 2h, at one element of each input.{" "}
      {!falls && "The error does not fall at any h, so the step is not to blame. "}
      {truncation && "A large h measures a chord, not the slope. "}
      {falls && !truncation && "Here even a large h is exact, as on a line or a parabola. "}
      {rounding && "A tiny h subtracts nearly equal numbers, and rounding takes over. "}
      {points.some(({ zero }) => zero) && "A hollow dot is an error of exactly 0."}
    </Chart>
  );
}
