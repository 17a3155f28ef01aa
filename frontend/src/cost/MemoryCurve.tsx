import { useMemo } from "preact/hooks";
import type { Schemas, Step } from "../api/types";
import { mode, step, timeline } from "../state/store";
import { moveTo } from "../transport/moves";
import { formatBytes } from "./bytes";

/** The picture is one unit wide for each step, and this high at the highest peak. */
const HEIGHT = 100;

/** Live memory along the timeline. A click on it goes to that step. */
export function MemoryCurve({ cost }: { cost: Schemas["CostReply"] }) {
  const { live_bytes: live, without_checkpoints: plain } = cost;
  const traced = timeline.value?.trace.steps ?? [];
  // Forward mode has no backward steps, so the transport has no place on the curve.
  const steps = mode.value !== "forward" && traced.length === live.length ? traced : null;
  const top = Math.max(cost.peak_bytes, plain?.peak_bytes ?? 0, 1);
  const curves = useMemo(() => {
    const heights = (bytes: number[]) => bytes.map((size) => HEIGHT * (1 - size / top));
    const columns = (kinds: Step["kind"][]) =>
      heights(live)
        .map((y, x) =>
          kinds.includes(steps?.[x]?.kind ?? "forward") ? `M${x} ${y}h1V${HEIGHT}h-1z` : "",
        )
        .join("");
    const line = (bytes: number[]) =>
      heights(bytes)
        .map((y, x) => (x ? `V${y}h1` : `M0 ${y}h1`))
        .join("");
    return (
      <>
        <path class="computing" d={columns(["forward", "recompute"])} />
        <path class="returning" d={columns(["seed", "backward"])} />
        {plain && <path class="plain" d={line(alongside(plain.live_bytes, steps))} />}
        <path class="live" d={line(live)} />
      </>
    );
  }, [cost, steps]);

  function goThere({ clientX, currentTarget }: MouseEvent & { currentTarget: Element }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    if (steps) moveTo(Math.floor(((clientX - left) / width) * live.length));
  }

  const now = steps ? live[step.value] : undefined;
  const peakStep = live.indexOf(cost.peak_bytes) + 1;
  return (
    <figure class="memory">
      <div class="axis-ends" aria-hidden="true">
        <span>{formatBytes(top)}</span>
        {now !== undefined && (
          <span class="now">
            alive at this step: <b>{formatBytes(now)}</b>
          </span>
        )}
      </div>
      <svg
        role="img"
        aria-label={`Live memory at each of ${live.length} steps. It peaks at step ${peakStep}.`}
        viewBox={`0 0 ${live.length} ${HEIGHT}`}
        preserveAspectRatio="none"
        onPointerDown={goThere}
      >
        {curves}
        {now !== undefined && <path class="marker" d={`M${step.value + 0.5} 0V${HEIGHT}`} />}
      </svg>
      <figcaption class="axis-ends">
        <span>forward{plain && " or again"} (blue)</span>
        {plain && <span>dashed: no checkpoints</span>}
        <span>{steps ? "backward (orange)" : "then backward, in reverse mode"}</span>
      </figcaption>
    </figure>
  );
}

/** The pass without checkpoints stands still while the one with them computes again. */
function alongside(bytes: number[], steps: Step[] | null): number[] {
  let taken = -1;
  return steps?.map(({ kind }) => bytes[kind === "recompute" ? taken : ++taken] ?? 0) ?? bytes;
}
