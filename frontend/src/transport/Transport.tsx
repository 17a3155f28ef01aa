import { step, timeline, trace } from "../state/store";
import { groupAhead, lastStep, moveTo, playing, position, stepOver, togglePlay } from "./moves";
import "./transport.css";

/** Up to this many steps, the track has a segment for each. */
const MAX_SEGMENTS = 40;

export function Transport() {
  const [at, last] = [step.value, lastStep.value];
  const forwardEnd = timeline.value?.forwardEnd ?? 0;
  const share = (steps: number) => `${(100 * steps) / (last + 1)}%`;
  // aria-disabled, because a disabled button would drop the keyboard's focus at the last step.
  const button = (label: string, key: string, to: number, primary = false) => (
    <button
      type="button"
      class={primary ? "primary" : undefined}
      title={key}
      aria-disabled={to === at || to < 0 || to > last}
      onClick={() => moveTo(to)}
    >
      {label}
    </button>
  );
  return (
    <section class="panel transport" aria-label="Transport">
      <div class="transport-buttons">
        {button("First", "Home", 0)}
        {button("← Back", "Left arrow", at - 1)}
        {button(
          at === forwardEnd && at < last ? "Start backward pass" : "Next →",
          "Right arrow",
          at + 1,
          true,
        )}
        <button type="button" class="play" title="Space" onClick={togglePlay}>
          {playing.value ? "Pause" : "Play"}
        </button>
        {button("Last", "End", last)}
      </div>
      {Boolean(trace.value?.groups?.length) && (
        <button
          type="button"
          title={`Shift + right arrow: past ${groupAhead(1)?.label ?? "the next step"}`}
          aria-disabled={at === last}
          onClick={() => stepOver(1)}
        >
          Step over
        </button>
      )}
      <div class="progress">
        <div
          class="track"
          data-segmented={last < MAX_SEGMENTS}
          style={{
            "--done": share(at + 1),
            "--turn": share(forwardEnd + 1),
            "--segment": share(1),
          }}
        >
          <input
            type="range"
            class="scrubber"
            aria-label="Step"
            aria-valuetext={position.value}
            min={0}
            max={last}
            value={at}
            onInput={({ currentTarget }) => moveTo(currentTarget.valueAsNumber)}
          />
        </div>
        <span class="position">{position.value}</span>
      </div>
    </section>
  );
}
