import * as Plot from "@observablehq/plot";
import { useMemo } from "preact/hooks";
import type { Trace } from "../api/types";
import { correctTrace, error, mode, selectedNode, trace } from "../state/store";
import { calledName, count, formatNumber } from "../ui/format";
import { NeedsProgram } from "./Answered";
import { Chart, DASHED, GRADIENT, Key, logScale, MUTED } from "./Chart";

interface Point {
  id: number;
  name: string;
  size: number;
}

const MOST_DOTS = 300;

function sizesIn(from: Trace | null): Point[] {
  return (from?.nodes ?? []).flatMap((node) =>
    node.grad_norm == null
      ? []
      : [{ id: node.id, name: calledName(node), size: Number(node.grad_norm) }],
  );
}

const fitsLogScale = ({ size }: Point) => size > 0 && size < Infinity;

/** The size of each node's gradient along the tape, which shows vanishing and exploding. */
export function Sizes() {
  const all = useMemo(() => sizesIn(trace.value), [trace.value]);
  const correct = useMemo(() => sizesIn(correctTrace.value), [correctTrace.value]);
  if (error.value) return <NeedsProgram />;

  const what = mode.value === "forward" ? "tangent" : "gradient";
  const [points, right] = [all.filter(fitsLogScale), correct.filter(fitsLogScale)];
  const zeros = all.filter(({ size }) => size === 0).length;
  const wild = all.length - points.length - zeros;
  const left = (
    <>
      {zeros > 0 && `Left out, with a ${what} of 0: ${count(zeros, "node")}. `}
      {wild > 0 && `Left out, with a ${what} that is not finite: ${count(wild, "node")}. `}
    </>
  );
  if (points.length === 0) {
    return (
      <p class="muted">
        There is no {what} to plot. {left}
      </p>
    );
  }

  const smallest = points.reduce((a, b) => (b.size < a.size ? b : a));
  const largest = points.reduce((a, b) => (b.size > a.size ? b : a));
  const place = { x: "id", y: "size" };
  const last = (trace.value?.nodes.length ?? 1) - 1;
  const sizes = [...points, ...right].map(({ size }) => size);
  const options: Plot.PlotOptions = {
    x: {
      label: "node, in tape order",
      labelAnchor: "center",
      labelArrow: "none",
      domain: [0, Math.max(last, 1)],
      ticks: Math.min(Math.max(last, 1), 6),
      tickFormat: "d",
    },
    y: logScale(sizes, `size of the ${what}`),
    marks: [
      Plot.line(right, { ...place, stroke: MUTED, strokeDasharray: DASHED }),
      Plot.line(points, { ...place, stroke: GRADIENT }),
      Plot.dot(points.length > MOST_DOTS ? [] : points, { ...place, r: 3, fill: GRADIENT }),
      Plot.tip(
        points,
        Plot.pointerX({
          ...place,
          title: ({ name, size }: Point) => `${name}: ${formatNumber(size)}`,
          fill: "var(--surface)",
        }),
      ),
    ],
  };
  const extreme = ({ id, name, size }: Point) => (
    <>
      <span class="gradient">{formatNumber(size)}</span> at{" "}
      <button type="button" class="link" onClick={() => (selectedNode.value = id)}>
        {name}
      </button>
    </>
  );
  return (
    <div class="view stack">
      <p>
        The smallest {what} is {extreme(smallest)}, and the largest {extreme(largest)}.
      </p>
      <Chart label={`The size of each node’s ${what}, on a log scale`} above={6} options={options}>
        Read from {what === "tangent" ? "left to right" : "right to left"}, as the pass goes: a
        steady fall is vanishing, and a steady climb exploding. An array’s size is its 2-norm.{" "}
        {left}
        {right.length > 0 && (
          <>
            <Key dashed color={MUTED} /> is without the bug.
          </>
        )}
      </Chart>
    </div>
  );
}
