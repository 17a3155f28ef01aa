import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { TapeNode } from "../api/types";
import type { Shown } from "../graph/readings";
import { shownPicture } from "../graph/shown";
import { canRedraw } from "../graph/view";
import {
  allDigits,
  goTo,
  litCells,
  mode,
  selectedNode,
  step,
  timeline,
  wholeNodes,
} from "../state/store";
import type { Timeline } from "../state/timeline";
import { flatten, sizeOf } from "../ui/arrays";
import { calledName, formatNumber, formatShape } from "../ui/format";
import { Grid } from "../ui/Grid";
import { Pager, pageOf, Summary } from "./ArrayDetail";
import { madeBy } from "./labels";
import { derivativeAt, valueAt } from "./numbers";

const CORNER = 8;
const CONTRIBUTIONS_AT_FIRST = 12;
/** Past this many cells an array is given as text: a table of them would freeze the page. */
const MAX_GRID_CELLS = 4096;
/** A node's arrays are fetched whole, unasked, if they come to no more numbers than this. */
const MOST_NUMBERS_UNASKED = 200_000;

/** The selected node in full: its value, its gradient and what was added up to make that. */
export function NodeDetail() {
  const run = timeline.value;
  const node = run?.trace.nodes[selectedNode.value ?? -1];
  return run && node ? <Detail key={`${node.id} ${node.shape}`} node={node} run={run} /> : null;
}

function Detail({ node, run }: { node: TapeNode; run: Timeline }) {
  const { id, shape } = node;
  const label = madeBy(node);
  const name = calledName(node);
  const [whole, setWhole] = useState(false);
  const [page, setPage] = useState(shape.slice(0, -2).map(() => 0));
  const { received, expected, correct } = run.gradient(id, step.value);
  const pictures = shownPicture.value?.about.pictures?.[id];
  const pictured = (shown: Shown, index: number) =>
    typeof shown === "string" ? shown : { ...shown, picture: pictures?.[index] };
  const value = pictured(valueAt(run, id, step.value), 0);
  const derivative = pictured(derivativeAt(run, id, step.value), received || 1);
  const derivativeName = mode.value === "forward" ? "Tangent" : "Gradient";

  const canFetch = node.truncated && canRedraw.value;
  const isAffordable = sizeOf(shape) * 2 * (1 + expected) <= MOST_NUMBERS_UNASKED;
  useEffect(() => {
    if (canFetch && (whole || isAffordable)) wholeNodes.value = [id];
  }, [canFetch, whole]);

  function numbers(array: unknown, kind: "value" | "gradient" | "plain", lightable = false) {
    if (shape.length === 0) return <span class={kind}>{formatNumber(array)}</span>;
    const [part, sides] = [pageOf(array, page), shape.slice(-2)];
    if (part === undefined) return "These numbers have not been sent.";
    if (whole && flatten(part).length > MAX_GRID_CELLS) {
      return <ArrayText value={part} name={name} shape={sides} />;
    }
    const lit = litCells.value.filter((one) => lightable && one.node === id && one.part === kind);
    const isLit = (index: number[]) => lit.some((one) => one.includes([...page, ...index]));
    const limit = whole ? Infinity : CORNER;
    return <Grid value={part} shape={sides} kind={kind} limit={limit} isLit={isLit} />;
  }
  const written = (shown: Shown, kind: "value" | "gradient") =>
    typeof shown === "string" ? shown : numbers(shown.numbers, kind, true);

  // Whoever clicks a small array wants its digits, so they come first.
  const isLarge = shape.slice(-2).some((length) => length > CORNER);
  const summaries = sizeOf(shape) > 1 && (
    <div class="array-summaries">
      <Summary title="Value" kind="value" shown={value} page={page} />
      <Summary title={derivativeName} kind="gradient" shown={derivative} page={page} />
    </div>
  );

  return (
    <section class="panel beside-graph node-detail stack" aria-label={`Node ${name}`} tabIndex={0}>
      <div class="node-title">
        <h2>
          {name}{" "}
          <span class="muted">
            {label !== name && label} {shape.length > 0 && formatShape(shape)}
          </span>
        </h2>
        <button type="button" aria-label="Close" onClick={() => (selectedNode.value = null)}>
          ×
        </button>
      </div>
      <Pager shape={shape} page={page} onTurn={setPage} />
      {isLarge && summaries}
      <div class="row">
        <label>
          <input
            type="checkbox"
            checked={allDigits.value}
            onChange={() => (allDigits.value = !allDigits.value)}
          />{" "}
          All digits
        </label>
        {!whole && (canFetch || isLarge) && (
          <button type="button" onClick={() => setWhole(true)}>
            Show every element
          </button>
        )}
      </div>
      <dl>
        <dt>Value</dt>
        <dd>{written(value, "value")}</dd>
        <dt>{derivativeName}</dt>
        <dd>{written(derivative, "gradient")}</dd>
        {correct != null && [
          <dt key="name">Should be</dt>,
          <dd key="value">{numbers(correct, "plain")}</dd>,
        ]}
      </dl>
      {!isLarge && summaries}
      {expected > 0 && <Contributions id={id} run={run} write={(a) => numbers(a, "gradient")} />}
    </section>
  );
}

interface ContributionsProps {
  id: number;
  run: Timeline;
  write: (numbers: unknown) => ComponentChildren;
}

function Contributions({ id, run, write }: ContributionsProps) {
  const [listed, setListed] = useState(CONTRIBUTIONS_AT_FIRST);
  const { nodes, steps } = run.trace;
  const received = run.received(id, step.value);
  return (
    <>
      <h3>
        Contributions: {received.length} of {run.gradient(id, step.value).expected} received
      </h3>
      {received.length > 0 && (
        <dl>
          {received.slice(0, listed).map((index) => {
            const { kind, node: sender = id, contribution, total } = steps[index] ?? {};
            return [
              <dt key={index}>
                <button
                  type="button"
                  class="link"
                  title="Go to that step"
                  onClick={() => goTo(index)}
                >
                  {kind === "seed" ? "the seed" : `from ${calledName(nodes[sender])}`}
                </button>
              </dt>,
              <dd key={`${index} value`}>{write(contribution ?? total)}</dd>,
            ];
          })}
        </dl>
      )}
      {received.length > listed && (
        <button type="button" onClick={() => setListed(listed * 4)}>
          Show more
        </button>
      )}
    </>
  );
}

function ArrayText({ value, name, shape }: { value: unknown; name: string; shape: number[] }) {
  const text = JSON.stringify(value).replaceAll("],", "],\n");
  return (
    <textarea
      readOnly
      wrap="off"
      rows={8}
      aria-label={`${name}, ${formatShape(shape)}`}
      value={text}
    />
  );
}
