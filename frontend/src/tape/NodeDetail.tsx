import { useState } from "preact/hooks";
import type { TapeNode } from "../api/types";
import {
  allDigits,
  goTo,
  litCells,
  mode,
  selectedNode,
  step,
  timeline,
  trace,
  wholeNodes,
} from "../state/store";
import { flatten } from "../ui/arrays";
import { formatNumber, formatShape } from "../ui/format";
import { Grid } from "../ui/Grid";
import { derivativeOf } from "./derivative";

const CORNER = 8;
const CONTRIBUTIONS_AT_FIRST = 12;
/** Past this many cells an array is given as text: a table of them would freeze the page. */
const MAX_GRID_CELLS = 4096;

/** The selected node in full: its value, its gradient and what was added up to make that. */
export function NodeDetail() {
  const node = trace.value?.nodes[selectedNode.value ?? -1];
  return node ? <Detail key={node.id} node={node} /> : null;
}

function Detail({ node }: { node: TapeNode }) {
  const { id, name, label, shape } = node;
  const [whole, setWhole] = useState(false);
  const [shown, setShown] = useState(CONTRIBUTIONS_AT_FIRST);
  const { nodes = [], steps = [] } = trace.value ?? {};
  const derivative = derivativeOf(node);
  const received = timeline.value?.received(id, step.value) ?? [];
  const { expected = 0, correct } = timeline.value?.gradient(id, step.value) ?? {};
  const derivativeName = mode.value === "forward" ? "Tangent" : "Gradient";

  function numbers(value: unknown, kind: "value" | "gradient" | "plain", lightable = false) {
    if (shape.length === 0) return <span class={kind}>{formatNumber(value)}</span>;
    const cells = whole ? flatten(value).length : 0;
    if (cells > MAX_GRID_CELLS) return <ArrayText value={value} name={name} shape={shape} />;
    const lit = lightable
      ? litCells.value.filter((one) => one.node === id && one.part === kind)
      : [];
    const isLit = (index: number[]) => lit.some((one) => one.includes(index));
    return (
      <Grid
        value={value}
        shape={shape}
        kind={kind}
        limit={whole ? Infinity : CORNER}
        isLit={isLit}
      />
    );
  }

  function showWhole() {
    setWhole(true);
    if (node.truncated) wholeNodes.value = [id];
  }

  return (
    <section class="panel beside-graph node-detail stack" aria-label={`Node ${name}`} tabIndex={0}>
      <div class="node-title">
        <h2>
          {name} <span class="muted">{label}</span>
        </h2>
        <button type="button" aria-label="Close" onClick={() => (selectedNode.value = null)}>
          ×
        </button>
      </div>
      <div class="row">
        <label>
          <input
            type="checkbox"
            checked={allDigits.value}
            onChange={() => (allDigits.value = !allDigits.value)}
          />{" "}
          All digits
        </label>
        {!whole && (node.truncated || shape.some((length) => length > CORNER)) && (
          <button type="button" onClick={showWhole}>
            Show every element
          </button>
        )}
      </div>
      <dl>
        <dt>Value</dt>
        <dd>
          {timeline.value?.hasValue(id, step.value)
            ? numbers(node.value, "value", true)
            : "not yet"}
        </dd>
        <dt>{derivativeName}</dt>
        <dd>
          {"value" in derivative ? numbers(derivative.value, "gradient", true) : derivative.missing}
        </dd>
        {correct != null && [
          <dt key="name">Should be</dt>,
          <dd key="value">{numbers(correct, "plain")}</dd>,
        ]}
      </dl>
      {expected > 0 && (
        <h3>
          Contributions: {received.length} of {expected} received
        </h3>
      )}
      {received.length > 0 && (
        <dl>
          {received.slice(0, shown).map((index) => {
            const { kind, node: sender = id, contribution, total } = steps[index] ?? {};
            return [
              <dt key={index}>
                <button
                  type="button"
                  class="link"
                  title="Go to that step"
                  onClick={() => goTo(index)}
                >
                  {kind === "seed" ? "the seed" : `from ${nodes[sender]?.name}`}
                </button>
              </dt>,
              <dd key={`${index} value`}>{numbers(contribution ?? total, "gradient")}</dd>,
            ];
          })}
        </dl>
      )}
      {received.length > shown && (
        <button type="button" onClick={() => setShown(shown * 4)}>
          Show more
        </button>
      )}
    </section>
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
