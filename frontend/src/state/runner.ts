/** Keeps the trace in the store up to date with the program and the options. */
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import type { ProgramRequest, Trace, TraceReply } from "../api/types";
import { inputPlaces, locateInputs, withoutNumbers } from "./edits";
import * as store from "./store";

const TYPING_PAUSE_MS = 120;
/** A request this old is abandoned for a newer one. A younger one may finish first. */
const PATIENCE_MS = 400;
const RECONNECT_MS = 3000;
/** After these errors the graph up to the failing operation says more than the last good one. */
const FAILED_WHILE_RUNNING = ["shape", "index", "math", "type", "missing_rule", "limit"];

/** Set when a program is opened: the step to show once its trace arrives. */
export const opening = signal<{ step?: number } | null>(null);

const request = computed<ProgramRequest>(() => ({
  program: store.program.value,
  ...store.options.value,
}));
const traceRequest = computed(() => ({
  ...request.value,
  open: store.openGroups.value,
  whole: store.wholeNodes.value,
}));
const answered = signal("");
/** Whether what is on show, trace or error, answers the program and options as they are now. */
export const settled = computed(
  () =>
    (!opening.value || store.error.value?.code === "offline") &&
    answered.value === JSON.stringify(traceRequest.value),
);

let lastGood: { trace: TraceReply; asked: ProgramRequest; step: number } | null = null;
let inFlight: { controller: AbortController; since: number } | null = null;
let lastAsked = "";
let outdated = false;
let timer: number | undefined;

/** Where a fresh trace opens: just before the first derivative, or in practice at the seed. */
export const firstStep = computed(() => {
  const { nodes = [], steps = [] } = store.trace.value ?? {};
  const forwardEnd = store.timeline.value?.forwardEnd ?? 0;
  if (store.practising.value) return Math.min(forwardEnd + 1, steps.length - 1);
  if (store.mode.value !== "forward") return forwardEnd;
  return Math.max(0, steps.findIndex((step) => nodes[step.node]?.inputs.length) - 1);
});

/** One pass has no earlier gradients to pile up, so only `train` takes that fault. */
export const forOnePass = (asked: ProgramRequest): ProgramRequest =>
  asked.fault === "no_zero_grad" ? { ...asked, fault: undefined } : asked;

export function startRunner(): void {
  let previousText = store.program.value;
  effect(() => {
    const text = request.value.program;
    const opened = opening.value !== null;
    untracked(() => {
      const typed = !opened && text !== previousText && text !== inputPlaces.value.text;
      if (withoutNumbers(text) !== withoutNumbers(previousText)) forgetNodeIds();
      previousText = text;
      schedule(typed ? TYPING_PAUSE_MS : 0);
    });
  });
  for (const ids of [store.openGroups, store.wholeNodes]) ids.subscribe(() => schedule(0));
}

function schedule(delay: number): void {
  clearTimeout(timer);
  timer = setTimeout(run, delay);
}

async function run(): Promise<void> {
  const asked = request.value;
  const opened = opening.value;
  const body = traceRequest.value;
  if (!opened && JSON.stringify(body) === lastAsked) return;
  // Letting a quick request finish is what makes the numbers follow a slider while it is dragged.
  if (inFlight && performance.now() - inFlight.since < PATIENCE_MS) {
    outdated = true;
    return schedule(PATIENCE_MS);
  }
  inFlight?.controller.abort();
  const controller = new AbortController();
  inFlight = { controller, since: performance.now() };
  [lastAsked, outdated] = [JSON.stringify(body), false];

  const ask = (fields: object) => post<TraceReply>("trace", fields, controller.signal);
  const { fault } = forOnePass(asked);
  const outcome = await Promise.all([
    ask({ ...body, fault }),
    fault ? ask({ ...body, fault: undefined }) : null,
  ]).catch((error: ApiError) => error);
  if (controller.signal.aborted) return;

  inFlight = null;
  batch(() => {
    if (opening.value !== opened) return;
    answered.value = lastAsked;
    if (Array.isArray(outcome)) show(asked, ...outcome);
    else if (JSON.stringify(asked) === JSON.stringify(request.value)) fail(asked, outcome);
    // The error of a text that has since been changed is not worth showing.
    else [lastAsked, answered.value] = ["", ""];
  });
  if (outdated) schedule(0);
}

function show(asked: ProgramRequest, trace: TraceReply, correct: TraceReply | null): void {
  const before = rememberStep();
  const sameShape = before !== null && sameStructure(before.trace, trace);
  const sameMode = before?.asked.mode === asked.mode;
  const onlyNumbersChanged =
    before !== null && withoutNumbers(before.asked.program) === withoutNumbers(asked.program);
  const faultTurnedOn = before?.asked.fault !== asked.fault;

  store.trace.value = trace;
  store.correctTrace.value = correct;
  store.tracedText.value = asked.program;
  if (JSON.stringify(asked) !== JSON.stringify(store.tracedRequest.value)) {
    store.tracedRequest.value = asked;
  }
  store.mode.value = asked.mode ?? "reverse";
  store.error.value = null;
  if (asked.program === store.program.value) locateInputs(asked.program, trace);
  if (!sameShape) stopLooking();

  const keep = sameMode && (sameShape || onlyNumbersChanged);
  const wrong = faultTurnedOn || opening.value ? trace.first_wrong_step : null;
  const step = opening.value
    ? (opening.value.step ?? wrong)
    : (wrong ?? (keep ? before?.step : null));
  store.goTo(step ?? firstStep.value);
  opening.value = null;
  lastGood = { trace, asked, step: store.step.value };
}

function fail(asked: ProgramRequest, error: ApiError): void {
  // A direction, like a node's id, can outlive the input that it names.
  if (error.code === "bad_request" && (forgetNodeIds() || asked.tangents)) {
    store.setOptions({ tangents: undefined });
    return;
  }
  const before = rememberStep();
  store.error.value = error;
  store.failedText.value = asked.program;
  if (error.partial && FAILED_WHILE_RUNNING.includes(error.code)) {
    stopLooking();
    store.trace.value = error.partial;
    store.correctTrace.value = null;
    store.tracedText.value = asked.program;
    store.mode.value = asked.mode ?? "reverse";
    store.goTo(Infinity);
  } else if (before) {
    store.trace.value = before.trace;
    store.tracedText.value = before.asked.program;
    store.mode.value = before.asked.mode ?? "reverse";
    store.goTo(before.step);
  }
  if (error.code === "offline" || error.code === "busy") {
    lastAsked = "";
    schedule(RECONNECT_MS);
  } else {
    opening.value = null;
  }
}

function rememberStep(): typeof lastGood {
  if (lastGood?.trace === store.trace.value) lastGood.step = store.step.value;
  return lastGood;
}

function sameStructure(a: Trace, b: Trace): boolean {
  const outline = ({ nodes, steps }: Trace) =>
    steps.length + nodes.map(({ op, inputs }) => op + inputs).join();
  return outline(a) === outline(b);
}

function stopLooking(): void {
  store.pointedNode.value = null;
  store.selectedNode.value = null;
}

/** Returns whether there were any. */
function forgetNodeIds(): boolean {
  const held = [store.openGroups, store.wholeNodes].filter((ids) => ids.value.length > 0);
  for (const ids of held) ids.value = [];
  return held.length > 0;
}
