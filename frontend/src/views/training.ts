/** Trains in stages, so that the curve grows as it goes and a run can be stopped. */
import { computed, effect, signal } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import type { Note, Schemas } from "../api/types";
import { trace } from "../state/store";
import { trainingRequest } from "./request";

type Reply = Schemas["TrainReply"];

export interface Curve extends Omit<Reply, "path"> {
  path: number[][];
}

export interface Run {
  steps: number;
  /** With the fault, if one is on. */
  curve: Curve;
  /** With a fault on, the same training without it. */
  correct: Curve | null;
}

const STAGES = 20;
/** More elements than this are not worth sending back and forth at each stage. */
const MOST_RESENT = 5000;

export const settings = signal({ optimizer: "sgd", lr: "0.05", steps: "300" });
export const run = signal<Run | null>(null);
export const failure = signal<ApiError | null>(null);

const controller = signal<AbortController | null>(null);
export const running = computed(() => controller.value !== null);

// A curve belongs to the program and the options that it was trained on.
effect(() => {
  trainingRequest.value;
  stop();
  [run.value, failure.value] = [null, null];
});

export function stop(): void {
  controller.peek()?.abort();
  controller.value = null;
}

export async function start(): Promise<void> {
  const request = trainingRequest.value;
  if (!request) return;
  stop();
  const own = new AbortController();
  [controller.value, run.value, failure.value] = [own, null, null];
  const { optimizer } = settings.value;
  const [lr, steps] = [Number(settings.value.lr), Number(settings.value.steps)];
  const staged = (trace.value?.passes?.forward ?? 0) <= MOST_RESENT;

  async function extend(curve: Curve | null, fields: object): Promise<Curve> {
    if (curve?.diverged_at != null) return curve;
    const inputs = { ...request?.inputs, ...curve?.inputs };
    const state = staged ? (curve?.state ?? {}) : undefined;
    const body = { ...request, optimizer, lr, inputs, state, ...fields };
    return joined(curve, await post<Reply>("train", body, own.signal));
  }

  try {
    let before: Run | undefined;
    const stride = staged ? Math.ceil(steps / STAGES) : steps;
    for (let done = 0; done < steps; done += stride) {
      const stage = { steps: Math.min(stride, steps - done) };
      const [curve, correct]: [Curve, Curve | null] = await Promise.all([
        extend(before?.curve ?? null, stage),
        request.fault ? extend(before?.correct ?? null, { ...stage, fault: undefined }) : null,
      ]);
      if (own.signal.aborted) return;
      before = { steps, curve, correct };
      run.value = before;
    }
  } catch (error) {
    if (!own.signal.aborted) failure.value = error as ApiError;
  }
  if (controller.value === own) stop();
}

/** A stage starts with the loss that the last one ended on. */
function joined(before: Curve | null, stage: Reply): Curve {
  const path = stage.path ?? [];
  if (!before) return { ...stage, path };
  const firstOfItsKind = (note: Note) =>
    before.notes.find(({ code }) => code === note.code) ?? note;
  return {
    ...stage,
    losses: [...before.losses, ...stage.losses.slice(1)],
    path: [...before.path, ...path.slice(1)],
    notes: stage.notes.map((note) => (note.code === "diverging" ? firstOfItsKind(note) : note)),
  };
}
