import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Step, TapeNode, TraceReply } from "../api/types";
import { useReply } from "../api/useReply";
import { notation } from "../state/notation";
import { mode, step, tracedRequest } from "../state/store";
import { Timeline } from "../state/timeline";
import { digits, figuresAsTyped, isExact } from "../ui/digits";
import { calledName } from "../ui/format";
import { Answered } from "../views/Answered";
import { passRequest } from "../views/request";
import { afterSign, numberSides, type Side, summed, withoutRepeats } from "./Calculation";
import { Latex } from "./Latex";
import "./traces.css";

/** A long tape shows this many rows, and turns to the next lot when the step leaves them. */
const ROWS = 30;
/** Characters. A longer formula is plain text, which can break anywhere. */
const LONGEST_TYPESET = 32;

/** The textbook's table: each node's forward line beside its adjoint or tangent lines. */
export function Traces() {
  // As in the book, adjoints have bars, and an unnamed value gets a number that its row defines.
  const asked = passRequest.value && {
    ...passRequest.value,
    tangents: tracedRequest.value?.tangents,
    notation: notation.value === "code" ? "code" : "bar",
    recompute: true,
    subscripts: true,
  };
  return (
    <Answered answer={useReply<TraceReply>("trace", asked)}>
      {(trace) => <Table trace={trace} />}
    </Answered>
  );
}

function Table({ trace }: { trace: TraceReply }) {
  const [run, at] = [useMemo(() => new Timeline(trace), [trace]), step.value];
  const table = useRef<HTMLTableElement>(null);
  useLayoutEffect(() => {
    const [panel, row] = [
      table.current?.closest("[role=tabpanel]"),
      table.current?.querySelector(".now"),
    ];
    if (!panel || !row) return;
    const [frame, line] = [panel.getBoundingClientRect(), row.getBoundingClientRect()];
    panel.scrollTop += Math.min(
      line.top - frame.top - 40,
      Math.max(0, line.bottom - frame.bottom + 8),
    );
  }, [run, at]);

  const { nodes, steps } = run.trace;
  const isBareNumber = (node: TapeNode) =>
    node.op === "const" && /^c\d+$/.test(node.name) && node.shape.length === 0;
  const rows = nodes.filter((node) => !isBareNumber(node));
  const current = rows.findLastIndex(({ id }) => id <= (steps[at]?.node ?? 0));
  const first = Math.max(0, current - (current % ROWS));
  const isForward = mode.value === "forward";
  const more = (hidden: number) =>
    hidden > 0 && (
      <tr>
        <td colSpan={2} class="muted">
          ⋮ {hidden.toLocaleString("en")} more. Step to see them.
        </td>
      </tr>
    );
  return (
    <table class="traces" aria-label="Traces" ref={table}>
      {!isForward && (
        <caption class="caption">
          An adjoint is a gradient: {notation.value === "code" ? "dv" : "v̄"} is ∂
          {calledName(trace.nodes[trace.output_node ?? -1])}
          /∂v.
        </caption>
      )}
      <thead>
        <tr>
          <th scope="col">Forward trace ↓</th>
          <th scope="col">{isForward ? "Tangent trace ↓" : "Adjoint trace ↑"}</th>
        </tr>
      </thead>
      <tbody>
        {more(first)}
        {rows.slice(first, first + ROWS).map((node) => (
          <tr key={node.id}>
            <td class={steps[at]?.node === node.id && at <= run.forwardEnd ? "now" : undefined}>
              <Value node={node} run={run} at={at} />
            </td>
            <td>
              {isForward ? (
                <Tangent node={node} run={run} at={at} />
              ) : (
                <Adjoints node={node} run={run} at={at} />
              )}
            </td>
          </tr>
        ))}
        {more(rows.length - first - ROWS)}
      </tbody>
    </table>
  );
}

interface CellProps {
  node: TapeNode;
  run: Timeline;
  at: number;
}

/** The formulas are there from the start, and their numbers come with the steps. */
function Value({ node, run, at }: CellProps) {
  const { working, rule } = run.trace.steps[node.id] ?? {};
  const isKnown = node.id <= at;
  const definition = working?.formula ?? rule?.because;
  if (!definition)
    return <Stated name={calledName(node)} node={node} value={isKnown && node.value} />;
  const named = working ? [{ ...working.subject, sign: "" }] : [];
  const sides = [...named, { ...definition, sign: "=" }];
  if (working && isKnown && !working.layout) sides.push(...numberSides(working, node.value));
  return (
    <p>
      <Line sides={sides} />
      {(!working || working.layout) && <Result node={node} value={isKnown && node.value} />}
    </p>
  );
}

function Tangent({ node, run, at }: CellProps) {
  const { rule } = run.trace.steps[node.id] ?? {};
  const value = node.id <= at && node.tangent;
  if (!rule) {
    return node.tangent == null ? null : (
      <Stated name="tangent" node={node} value={value} kind="gradient" />
    );
  }
  const numbers = value === false || rule.layout ? [] : numberSides(rule, value);
  return (
    <p>
      <Line sides={[{ ...rule.subject, sign: "" }, { ...rule.formula, sign: "=" }, ...numbers]} />
      {rule.layout && <Result node={node} value={value} kind="gradient" />}
    </p>
  );
}

function Adjoints({ node, run, at }: CellProps) {
  const { nodes, steps } = run.trace;
  const arrivals = run.received(node.id, Infinity);
  const seed = arrivals.find((index) => steps[index]?.kind === "seed");
  const sent = node.inputs.flatMap((_, operand) => {
    const edge = run.edge(node.id, operand, Infinity);
    const order = run.received(edge?.target ?? -1, Infinity);
    const place = order.findIndex((index) => steps[index] === edge);
    return edge ? [{ edge, index: order[place] ?? 0, isFirst: place === 0 }] : [];
  });
  const into = steps[arrivals.at(-1) ?? -1]?.rule?.into;
  const { total, received, expected } = run.gradient(node.id, at);
  return (
    <>
      {node.inputs.length === 0 && into && (
        <p>
          <Latex latex={into.latex} />
          <Result node={node} value={received === expected && total} kind="gradient" />
        </p>
      )}
      {sent.toReversed().map(({ edge, index, isFirst }) => (
        <p key={index} class={index === at ? "now" : undefined}>
          <Line sides={sidesOf(edge, isFirst, index <= at)} />
          {edge.rule?.layout && (
            <Result
              node={nodes[edge.target ?? -1] ?? node}
              value={index <= at && edge.contribution}
              kind="gradient"
            />
          )}
        </p>
      ))}
      {seed !== undefined && (
        <p class={seed === at ? "now" : undefined}>
          <Latex latex={steps[seed]?.working?.subject.latex ?? ""} />
          <Result node={node} value={steps[seed]?.total} kind="gradient" />
        </p>
      )}
    </>
  );
}

function sidesOf({ rule, summed_axes, contribution }: Step, isFirst: boolean, isTaken: boolean) {
  if (!rule?.into) return [];
  const formula = { ...rule.formula, sign: isFirst ? "=" : "+=" };
  const numbers = isTaken && !rule.layout ? numberSides(rule, contribution) : [];
  return [
    { ...rule.into, sign: "" },
    summed_axes ? summed(formula, summed_axes) : formula,
    ...numbers,
  ];
}

function Line({ sides }: { sides: Side[] }) {
  return withoutRepeats(sides).map((side, place) => [
    place > 0 && <wbr />,
    side.text.length > LONGEST_TYPESET ? (
      <span class="name">{` ${place > 0 ? side.sign : ""} ${side.text}`}</span>
    ) : (
      <Latex latex={afterSign(place > 0 ? side.sign : "", side)} />
    ),
  ]);
}

interface ResultProps {
  node: TapeNode;
  /** False until its step has been taken. */
  value: unknown;
  kind?: "value" | "gradient";
}

function Result({ node, value, kind = "value" }: ResultProps) {
  if (node.shape.length > 0) return <span class="muted shape">{node.shape.join("×")}</span>;
  if (value === false) return null;
  const figures = node.inputs.length === 0 && kind === "value" ? figuresAsTyped([value]) : 4;
  return (
    <span class="result">
      {isExact(value, figures) ? " = " : " ≈ "}
      <span class={kind}>{digits(value, figures)}</span>
    </span>
  );
}

function Stated({ name, ...result }: ResultProps & { name: string }) {
  return (
    <p>
      <span class="name">{name}</span>
      <Result {...result} />
    </p>
  );
}
