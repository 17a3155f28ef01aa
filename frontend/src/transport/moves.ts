import { computed, effect, signal } from "@preact/signals";
import type { Group } from "../api/types";
import { goTo, step, timeline, trace } from "../state/store";

const PLAY_STEP_MS = 1100;
/** A long tape is played faster, so that it takes about this long. */
const PLAY_WHOLE_MS = 60_000;
const FASTEST_STEP_MS = 100;

export const playing = signal(false);
export const lastStep = computed(() => (trace.value?.steps.length ?? 1) - 1);

/** "Backward 7 of 8". */
export const position = computed(() => {
  if (!timeline.value) return "";
  const forward = timeline.value.forwardEnd + 1;
  return step.value < forward
    ? `Forward ${step.value + 1} of ${forward}`
    : `Backward ${step.value + 1 - forward} of ${lastStep.value + 1 - forward}`;
});

export function moveTo(index: number): void {
  playing.value = false;
  goTo(index);
}

export function togglePlay(): void {
  playing.value = !playing.value;
  if (playing.value) goTo(step.value === lastStep.value ? 0 : step.value + 1);
}

effect(() => {
  if (!playing.value) return;
  const delay = Math.max(FASTEST_STEP_MS, Math.min(PLAY_STEP_MS, PLAY_WHOLE_MS / lastStep.value));
  const finished = step.value >= lastStep.value;
  const timer = finished
    ? setTimeout(() => (playing.value = false))
    : setTimeout(() => goTo(step.value + 1), delay);
  return () => clearTimeout(timer);
});

/** The calls, loops and rounds that a node is inside, outermost first. */
export function groupsAround(node: number | undefined): Group[] {
  const { nodes = [], groups = [] } = trace.value ?? {};
  const around: Group[] = [];
  let group = groups[nodes[node ?? -1]?.group ?? -1];
  for (; group; group = groups[group.parent ?? -1]) around.unshift(group);
  return around;
}

/** The group that the next step enters, or else the one that this step is in. */
export function groupAhead(by: 1 | -1): Group | undefined {
  const around = (index: number) => groupsAround(trace.value?.steps[index]?.node);
  const here = around(step.value);
  return around(step.value + by).find((group) => !here.includes(group)) ?? here.at(-1);
}

/** Goes to the first step beyond that group, without leaving the pass. */
export function stepOver(by: 1 | -1): void {
  const group = groupAhead(by);
  const steps = trace.value?.steps ?? [];
  let index = step.value + by;
  const inside = () => {
    const { node = -1, kind } = steps[index] ?? {};
    return group && node >= group.first && node <= group.last && kind === steps[index + by]?.kind;
  };
  while (inside()) index += by;
  moveTo(index);
}
