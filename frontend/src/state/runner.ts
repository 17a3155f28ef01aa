/** Keeps the trace in the store up to date with the program and the options. */
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import { retries } from "../api/retries";
import type { ProgramRequest, Trace, TraceReply } from "../api/types";
import { drawingFields } from "../graph/view";
import { inputPlaces, locateInputs, withoutNumbers } from "./edits";
import { dropOutdatedInputs } from "./overrides";
import { forOnePass, request, traceRequest } from "./request";
import { followRest } from "./rest";
import * as store from "./store";
import { forwardEndOf } from "./timeline";

const TYPING_PAUSE_MS = 120;
/** A request this old is abandoned for a newer one. A younger one may finish first. */
const PATIENCE_MS = 400;
/** After these errors the graph up to the failing operation says more than the last good one. */
const FAILED_WHILE_RUNNING = ["shape", "index", "math", "type", "missing_rule", "limit"];

/** Set when a program is opened: the step to show once its trace arrives. */
export const opening = signal<{ step?: number } | null>(null);

const answered = signal("");
/** Whether what is on show, trace or error, answers the program and options as they are now. */
export const settled = computed(
  () =>
    (!opening.value || store.error.value?.transient === true) &&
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

/** Where a program opens when its link names no step. */
export const openingStep = computed(() => store.trace.value?.first_wrong_step ?? firstStep.value);

export function startRunner(): void {
  let previousText = store.program.value;
  effect(() => {
    const text = traceRequest.value.program;
    const opened = opening.value !== null;
    untracked(() => {
      const edited = !opened && text !== previousText;
      if (withoutNumbers(text) !== withoutNumbers(previousText)) forgetNodeIds();
      if (edited && lastGood) dropOutdatedInputs(text, lastGood.asked.program, lastGood.trace);
      previousText = text;
      // A request that an edit has set off must not cut short the pause that the edit began.
      if (edited || opened || timer === undefined) {
        schedule(edited && text !== inputPlaces.value.text ? TYPING_PAUSE_MS : 0);
      }
    });
  });
  followRest((shown, whole) => {
    if (lastGood?.trace === shown) lastGood.trace = whole as TraceReply;
    store.trace.value = whole;
  });
  retries.subscribe(() => store.error.peek()?.transient && schedule(0));
}

function schedule(delay: number): void {
  clearTimeout(timer);
  timer = setTimeout(run, delay);
}

async function run(): Promise<void> {
  timer = undefined;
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

  const ask = (fields: object) =>
    post<TraceReply>("trace", { ...fields, ...drawingFields.value }, controller.signal);
  const { fault } = forOnePass(asked);
  const outcome = await Promise.all([
    ask({ ...body, fault }),
    fault ? ask({ ...body, fault: undefined }) : null,
  ]).catch((error: ApiError) => error);
  // A direction can outlive the input that it names, or that input's shape.
  const misdirected =
    !Array.isArray(outcome) &&
    asked.tangents &&
    (await ask({ ...body, fault, tangents: undefined }).then(Boolean, () => false));
  if (controller.signal.aborted) return;

  inFlight = null;
  batch(() => {
    if (opening.value !== opened) return;
    answered.value = lastAsked;
    if (Array.isArray(outcome)) show(asked, ...outcome);
    // The error of a text that has since been changed is not worth showing.
    else if (!same(asked, request.value)) [lastAsked, answered.value] = ["", ""];
    else if (misdirected && !outcome.transient) store.setOptions({ tangents: undefined });
    else fail(asked, outcome);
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
  if (!same(asked, store.tracedRequest.value)) store.tracedRequest.value = asked;
  store.mode.value = asked.mode ?? "reverse";
  store.error.value = null;
  if (asked.program === store.program.value) locateInputs(asked.program, trace);
  if (!sameShape) stopLooking();

  // In practice, a changed program is a new round.
  const newRound = store.practising.value && !same(asked, before?.asked);
  const keep = before && sameMode && (sameShape || onlyNumbersChanged) && !newRound;
  const wrong = faultTurnedOn ? trace.first_wrong_step : null;
  store.goTo(
    opening.value
      ? (opening.value.step ?? openingStep.value)
      : (wrong ?? (keep ? samePlace(before.step, before.trace, trace) : firstStep.value)),
  );
  opening.value = null;
  lastGood = { trace, asked, step: store.step.value };
}

function fail(asked: ProgramRequest, error: ApiError): void {
  // A node's id can outlive the node.
  if (error.code === "bad_request" && forgetNodeIds()) return;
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
  if (error.transient) lastAsked = "";
  else opening.value = null;
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** A step of one trace, in another that may have taken another branch: it stays in its pass. */
function samePlace(step: number, from: Trace, to: Trace): number {
  if (step === from.steps.length - 1) return to.steps.length - 1;
  const [oldTurn, newTurn] = [forwardEndOf(from), forwardEndOf(to)];
  return step < oldTurn ? Math.min(step, newTurn) : newTurn + step - oldTurn;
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
  const held = store.wholeNodes.value.length > 0;
  if (held) store.wholeNodes.value = [];
  return held;
}
