import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TapeNode } from "../api/types";
import { oneLine, type Shown } from "../graph/readings";
import {
  correctTrace,
  currentStep,
  mode,
  pointedNode,
  practising,
  selectedNode,
  step,
  tab,
  timeline,
  trace,
} from "../state/store";
import { sizeOf } from "../ui/arrays";
import { calledName, formatBrief } from "../ui/format";
import { pixelsInRem, useLength } from "../ui/measure";
import { madeBy, shortPath } from "./labels";
import { derivativeAt, valueAt } from "./numbers";
import "./tape.css";

/** A tape this short is drawn whole, so that a screen reader can go through it freely. */
const DRAWN_WHOLE = 60;
const SPARE_ROWS = 4;
/** A vector that takes more characters than this is given by its norm. */
const LONGEST_VECTOR = 11;
/** As in tape.css. */
const ROW_REM = 2;

/** The run as a table. Of a long one, only the rows in view are drawn. */
export function TapeTable() {
  const scroller = useRef<HTMLDivElement>(null);
  const [rowHeight] = useState(() => ROW_REM * pixelsInRem());
  const mustScroll = useRef(false);
  const [top, setTop] = useState(0);
  const height = useLength(scroller, "height");
  const nodes = trace.value?.nodes ?? [];

  /** Scrolls as little as it can. Where not all the rows fit, the last one named wins. */
  function reveal(...ids: (number | null | undefined)[]) {
    if (!scroller.current || height === 0) return;
    let wanted = top;
    for (const id of ids.filter((one) => one != null)) {
      // The heading covers one row.
      const [highest, lowest] = [id * rowHeight, (id + 2) * rowHeight - height];
      wanted = Math.max(0, Math.min(Math.max(wanted, lowest), highest));
    }
    if (wanted === top) return;
    mustScroll.current = true;
    setTop(wanted);
  }
  // Scrolling lays the page out, so it waits until all else that a step changes has changed.
  useLayoutEffect(() => {
    if (!mustScroll.current) return;
    mustScroll.current = false;
    requestAnimationFrame(() => scroller.current?.scrollTo({ top }));
  }, [top]);
  const { node: current, target } = currentStep.value ?? {};
  const [selected, pointed] = [selectedNode.value, pointedNode.value];
  useLayoutEffect(() => reveal(target, current), [step.value, nodes.length, height]);
  useLayoutEffect(() => reveal(selected), [selected]);
  useLayoutEffect(() => {
    if (!scroller.current?.matches(":hover")) reveal(pointed);
  }, [pointed]);

  const inView = Math.ceil(height / rowHeight) + 2 * SPARE_ROWS;
  const drawn = nodes.length <= DRAWN_WHOLE ? nodes.length : inView;
  const first = Math.max(
    0,
    Math.min(Math.floor(top / rowHeight) - SPARE_ROWS, nodes.length - drawn),
  );
  return (
    <div
      class="tape"
      data-crowded={correctTrace.value !== null}
      ref={scroller}
      onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}
    >
      <div
        style={{
          height: `${(nodes.length + 1) * rowHeight}px`,
          paddingTop: `${first * rowHeight}px`,
        }}
      >
        <table aria-label="Tape" aria-rowcount={nodes.length + 1}>
          <thead>
            <tr aria-rowindex={1}>
              <th class="id" style={{ minWidth: `${String(nodes.length).length + 2}ch` }}>
                #
              </th>
              <th>name</th>
              <th class="operation">operation</th>
              <th class="numeric">value</th>
              <th class="numeric">
                <DerivativeHeading />
              </th>
              {correctTrace.value && <th class="numeric">should be</th>}
            </tr>
          </thead>
          <tbody onPointerLeave={() => (pointedNode.value = null)}>
            {nodes.slice(first, first + drawn).map((node) => (
              <Row key={node.id} node={node} />
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

function DerivativeHeading() {
  const name = mode.value === "forward" ? "tangent" : "gradient";
  if (practising.value) return <>{name}</>;
  const label = `${name}: plot its size along the tape`;
  return (
    <button
      type="button"
      class="link"
      aria-label={label}
      title={label}
      onClick={() => (tab.value = "sizes")}
    >
      {name}
    </button>
  );
}

function Row({ node }: { node: TapeNode }) {
  const { id, shape } = node;
  const label = madeBy(node);
  const name = calledName(node);
  // A row is drawn again only by a step that changes it, and most steps change two.
  void useComputed(() => {
    const { kind, node: current, target } = currentStep.value ?? {};
    const [run, at] = [timeline.value, step.value];
    const role = id === current ? `${kind} from` : id === target && kind;
    return String([role, run?.hasValue(id, at), run?.gradient(id, at).received]);
  }).value;
  const { kind, node: current, target } = currentStep.peek() ?? {};
  const [run, at] = [timeline.value, step.peek()];
  if (!run) return null;
  const derivative = derivativeAt(run, id, at);
  const { correct } = run.gradient(id, at);
  const isCut = typeof derivative !== "string" && node.truncated;
  const should: Shown =
    correct === undefined
      ? typeof derivative === "string"
        ? ""
        : "the same"
      : isCut
        ? "differs"
        : { numbers: correct, shape };
  return (
    <tr
      aria-rowindex={id + 2}
      aria-current={id === current ? "step" : undefined}
      data-step={id === current || id === target ? kind : undefined}
      data-pointed={id === pointedNode.value || id === selectedNode.value}
      onPointerEnter={() => (pointedNode.value = id)}
      onClick={() => (selectedNode.value = selectedNode.value === id ? null : id)}
    >
      <td class="id">{id}</td>
      <th scope="row">
        <button
          type="button"
          title={name}
          data-unnamed={node.called !== undefined}
          aria-expanded={id === selectedNode.value}
          onFocus={() => (pointedNode.value = id)}
          onBlur={() => (pointedNode.value = null)}
        >
          <span class="called">
            {shortPath(name)}
            {shape.length > 0 && <small aria-hidden="true">{shape.join("×")}</small>}
          </span>
        </button>
      </th>
      <td class="operation" title={label}>
        {label}
      </td>
      <Cell shown={valueAt(run, id, at)} look="value" />
      <Cell shown={derivative} look={correct === undefined ? "gradient" : "gradient wrong"} />
      {correctTrace.value && <Cell shown={should} look="" />}
    </tr>
  );
}

function Cell({ shown, look }: { shown: Shown; look: string }) {
  if (typeof shown === "string") return <td class="numeric muted">{shown}</td>;
  const { numbers, shape } = shown;
  const brief = formatBrief(numbers, shape, 2);
  const isWritten = sizeOf(shape) <= 1 || (brief.startsWith("[") && brief.length <= LONGEST_VECTOR);
  return (
    <td
      class={`numeric ${look}`}
      data-norm={!isWritten}
      title={formatBrief(numbers, shape, 16, true)}
    >
      {isWritten
        ? brief
        : [<small key="norm">norm </small>, oneLine(shown, 0).replace("norm ", "")]}
    </td>
  );
}
