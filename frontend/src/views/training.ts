/** Trains in stages, so that the curve grows as it goes and a run can be stopped. */
import { computed, effect, signal } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import type { Schemas } from "../api/types";
import { isRecord, kept } from "../state/kept";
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

const DATA = /^([xXyY]s?|[xXyY]_\w+|data|inputs|labels|targets?)$/;
const WEIGHTS = /^([wW]|theta|beta|params)/;

export const settings = kept(
  "training",
  { optimizer: "sgd", lr: "0.05", steps: "300" },
  (value) =>
    isRecord(value) && ["optimizer", "lr", "steps"].every((key) => typeof value[key] === "string"),
);
/** Where the student has said whether an input is trained. */
export const chosen = kept<Record<string, unknown>>("trained", {});

/** The inputs that training can move. Arrays named as data are held while there are weights. */
export const parameters = computed(() => {
  const { inputs = [], nodes = [] } = trace.value ?? {};
  const movable = inputs.filter(({ counts }) => !counts);
  const hasWeights = movable.some(({ name }) => WEIGHTS.test(name));
  return movable.map(({ name, node }) => {
    const isData = hasWeights && DATA.test(name) && Boolean(nodes[node]?.shape.length);
    const choice = chosen.value[name];
    return { name, trained: typeof choice === "boolean" ? choice : !isData };
  });
});

export const run = signal<Run | null>(null);
export const failure = signal<ApiError | null>(null);

const controller = signal<AbortController | null>(null);
export const running = computed(() => controller.value !== null);

// A curve belongs to the program and the options that it was trained on, and to what was held.
effect(() => {
  trainingRequest.value;
  chosen.value;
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
  const fixed = parameters.value.flatMap(({ name, trained }) => (trained ? [] : name));
  const staged = (trace.value?.passes?.forward ?? 0) <= MOST_RESENT;

  async function extend(curve: Curve | null, fields: object): Promise<Curve> {
    if (curve?.diverged_at != null) return curve;
    const inputs = { ...request?.inputs, ...curve?.inputs };
    const state = staged ? (curve?.state ?? {}) : undefined;
    const body = { ...request, optimizer, lr, fixed, inputs, state, ...fields };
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
  return {
    ...stage,
    losses: [...before.losses, ...stage.losses.slice(1)],
    path: [...before.path, ...path.slice(1)],
  };
}
