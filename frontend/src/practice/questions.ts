import { batch, computed } from "@preact/signals";
import { options, practising, setOptions, step, timeline } from "../state/store";
import { playing } from "../transport/moves";
import { startRound } from "./round";

/** The steps that complete a node's gradient, in order. Each is a question until it is taken. */
export const questions = computed(() => {
  const line = timeline.value;
  if (!line) return [];
  return line.trace.steps.flatMap(({ kind, target }, index) => {
    const node = line.trace.nodes[target ?? -1];
    if (kind !== "backward" || !node) return [];
    const { received, expected } = line.gradient(node.id, index);
    return received === expected ? [{ index, node }] : [];
  });
});

export const nextQuestion = computed(() => questions.value.find(({ index }) => index > step.value));

export type Question = (typeof questions.value)[number];

export function togglePractice(): void {
  batch(() => {
    practising.value = !practising.value;
    if (!practising.value) return;
    const mode = options.value.mode === "effects" ? "effects" : undefined;
    setOptions({ mode, fault: undefined, tangents: undefined });
    playing.value = false;
    startRound();
  });
}
