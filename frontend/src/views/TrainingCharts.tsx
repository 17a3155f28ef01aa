import * as Plot from "@observablehq/plot";
import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { formatNumber } from "../ui/format";
import { Chart, DASHED, GRADIENT, Key, logScale, MARGINS, MUTED, tickFormat, VALUE } from "./Chart";
import { trainingRequest } from "./request";
import type { Run } from "./training";

type Range = [low: number, high: number];

const LEVELS = 11;
/** A path that runs away is followed to this many times the reach of its first steps. */
const FURTHEST = 30;
/** In rem: the settings, and the outcome with its warning. */
const ABOVE = 11;
const FRAME = { width: 150, height: 90 };
/** Past this, one scale for both axes would squeeze the path into a line. */
const MOST_STRETCH = 8;
const axis = { labelAnchor: "center", labelArrow: "none", ticks: 4, tickFormat } as const;

export function LossChart({ steps, curve, correct }: Run) {
  const all = [...curve.losses, ...(correct?.losses ?? [])];
  const positive = all.filter((loss) => loss > 0);
  const [first = 0] = positive;
  const wide = positive.some((loss) => loss > 30 * first || loss < first / 30);
  const logarithmic = wide && all.every((loss) => loss >= 0);
  const line = (losses: number[], style: Plot.LineOptions) =>
    Plot.line(losses, {
      x: (_, step) => step,
      y: (loss) => (logarithmic && !loss ? NaN : loss),
      ...style,
    });
  const trouble = curve.rising_from ?? curve.diverged_at;
  const options: Plot.PlotOptions = {
    x: { ...axis, label: "step", domain: [0, steps], ticks: Math.min(steps, 4), tickFormat: "d" },
    y: logarithmic
      ? logScale(positive, "loss, on a log scale")
      : { ...axis, label: "loss", labelAnchor: "top", grid: true },
    marks: [
      correct && line(correct.losses, { stroke: MUTED, strokeDasharray: DASHED }),
      line(curve.losses, { stroke: VALUE, strokeWidth: 2 }),
      trouble === null ? null : Plot.ruleX([trouble], { stroke: "var(--error)" }),
    ],
  };
  const label = `The loss at each step${correct ? ", with the bug and without" : ""}`;
  return (
    <Chart label={label} above={ABOVE} options={options}>
      {correct && (
        <>
          <Key color={VALUE} /> with the bug, <Key dashed color={MUTED} /> without.{" "}
        </>
      )}
      {curve.rising_from && "The red line is where the rise began. "}
      {logarithmic && all.includes(0) && "The curve ends where the loss is exactly 0."}
    </Chart>
  );
}

export function ContourChart({ curve, correct }: Omit<Run, "steps">) {
  const [across = "", up = ""] = Object.keys(curve.inputs);
  const paths = [curve.path, correct?.path ?? []];
  const [x, y] = onOneScale(rangeOf(paths, 0), rangeOf(paths, 1));
  const { reply, error, loading } = useReply<Schemas["SurfaceReply"]>("surface", {
    ...trainingRequest.value,
    fault: undefined,
    x: { input: across, low: x[0], high: x[1] },
    y: { input: up, low: y[0], high: y[1] },
  });
  const [start, end] = [curve.path[0] ?? [], curve.path.at(-1) ?? []];
  // Coordinates far outside the frame would overflow what a browser can draw.
  const near = (path: number[][]) =>
    path.filter((point) =>
      [x, y].every(([low, high], i) => Math.abs((point[i] ?? 0) - low) < 1e3 * (high - low)),
    );
  const options: Plot.PlotOptions = {
    clip: true,
    width: FRAME.width + MARGINS.marginLeft + MARGINS.marginRight,
    height: FRAME.height + MARGINS.marginTop + MARGINS.marginBottom,
    x: { ...axis, label: across, domain: x },
    y: { ...axis, label: up, labelAnchor: "top", domain: y },
    marks: [
      reply && !loading ? contours(reply) : null,
      Plot.frame({ stroke: "var(--border)" }),
      Plot.line(near(curve.path), { stroke: GRADIENT, strokeWidth: 1 }),
      Plot.dot(near(curve.path).slice(0, 60), { r: 2, fill: GRADIENT }),
      Plot.line(near(correct?.path ?? []), { stroke: "var(--text)", strokeDasharray: DASHED }),
      Plot.dot([start], { r: 5, stroke: "var(--text)" }),
      Plot.dot(near([end]), { r: 4, fill: "var(--text)" }),
    ],
  };
  const place = (point: number[]) => `(${point.map((at) => formatNumber(at)).join(", ")})`;
  return (
    <Chart
      label={`The path of ${across} and ${up} on the contours of the loss`}
      above={ABOVE}
      options={options}
    >
      From ○ {place(start)} to ● {place(end)}.{" "}
      {error ? `No contours: ${error.message}` : "The stronger the blue, the lower the loss."}
    </Chart>
  );
}

function contours({ x, y, losses }: Schemas["SurfaceReply"]) {
  const cells = losses.flat();
  const sorted = cells.filter((loss) => loss !== null).sort((a, b) => a - b);
  // Levels that crowd towards the bottom show a valley whose walls are far higher than its floor.
  const share = (level: number) => ((level + 1) / (LEVELS + 1)) ** 1.7;
  const levels = Array.from(
    { length: LEVELS },
    (_, i) => sorted[Math.floor(share(i) * sorted.length)],
  );
  const depths = [...new Set(levels)].flatMap((level) => (level === undefined ? [] : [-level]));
  const edges = (points: number[]) => {
    const [first = 0, second = 0, last = 0] = [points[0], points[1], points.at(-1)];
    return [first - (second - first) / 2, last + (second - first) / 2];
  };
  const [[x1, x2], [y1, y2]] = [edges(x), edges(y)];
  // A contour encloses what is above its level, so the loss is turned upside down.
  const depth = cells.map((loss) => (loss === null ? NaN : -loss));
  return Plot.contour(depth, {
    ...{ width: x.length, height: y.length, x1, x2, y1, y2 },
    thresholds: depths.reverse(),
    fill: "var(--value-line)",
    fillOpacity: 0.1,
    stroke: "var(--value-line)",
    strokeWidth: 0.7,
  });
}

/** Only on one scale does a valley look narrow, and a gradient cross its contour squarely. */
function onOneScale(x: Range, y: Range): [Range, Range] {
  const widened = ([low, high]: Range, times: number): Range => {
    const extra = ((high - low) * (times - 1)) / 2;
    return [low - extra, high + extra];
  };
  const stretch = ((x[1] - x[0]) / FRAME.width) * (FRAME.height / (y[1] - y[0]));
  if (Math.max(stretch, 1 / stretch) > MOST_STRETCH) return [x, y];
  return stretch > 1 ? [x, widened(y, stretch)] : [widened(x, 1 / stretch), y];
}

/** The stretch of one axis that holds the paths, with a margin. */
function rangeOf(paths: number[][][], axis: number): Range {
  const along = paths.map((path) => path.map((point) => point[axis] ?? 0));
  const [start = 0, second = start] = along[0] ?? [];
  const reach = FURTHEST * Math.max(Math.abs(second - start), Math.abs(start), 1);
  const kept = along.flat().filter((at) => Math.abs(at - start) <= reach);
  const low = kept.reduce((a, b) => Math.min(a, b));
  const high = kept.reduce((a, b) => Math.max(a, b));
  const margin = Math.max(0.35 * (high - low), 1e-6 * Math.abs(start)) || 1;
  return [low - margin, high + margin];
}
