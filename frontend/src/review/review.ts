/** Keeps the review of the student's own gradient lines up to date with the trace on show. */
import { batch, computed, effect, signal } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import { retries } from "../api/retries";
import type { Schemas } from "../api/types";
import { openings } from "../session/session";
import { spanToRange } from "../state/edits";
import { correctPass } from "../state/request";
import { firstStep, opening } from "../state/runner";
import * as store from "../state/store";

export type Review = Schemas["ReviewReply"];
export type Verdict = Schemas["ReviewedLine"]["verdict"];

/** A line that is half typed is wrong, and need not be told so. */
const TYPING_PAUSE_MS = 350;
/** A gradient's name being set, or a custom rule. Other programs spare the server a second run. */
const MAY_BE_BY_HAND =
  /(?<![.\w])(?:d\w+|grad_\w+|\w+_grad)(?<!requires_grad|dim|dtype|device|data)\s*\+?=|vjp|jvp|def backward/;

export const MARKS: Record<Verdict, { sign: string; words: string }> = {
  right: { sign: "✓", words: "right" },
  wrong: { sign: "✗", words: "wrong" },
  carried_over: { sign: "↳", words: "right but for an earlier error" },
  unknown: { sign: "?", words: "not judged" },
};

/** In practice mode a review would give gradients away. */
const wanted = computed(() => {
  const asked = store.tracedRequest.value;
  const applies = asked && !store.error.value && !store.practising.value;
  if (!applies) return null;
  if (!store.trace.value?.shown_pass?.by_hand && !MAY_BE_BY_HAND.test(asked.program)) return null;
  // The first pass may be the library's, with the student's own after it.
  const { backward_pass: pass, ...rest } = correctPass(asked);
  return JSON.stringify(pass === 1 ? rest : { ...rest, backward_pass: pass });
});

interface Answer {
  asked: string;
  text: string;
  opening: number;
  reply: Review | null;
  error: ApiError | null;
}
const answer = signal<Answer | null>(null);
const answerHere = computed(() =>
  wanted.value && answer.value?.opening === openings.value ? answer.value : null,
);

/** The last review that judged something. It stays while the next is on its way. */
export const review = computed(() => {
  const reply = answerHere.value?.reply;
  return reply && reply.ok !== null ? reply : null;
});
export const reviewError = computed(() => answerHere.value?.error ?? null);
export const reviewing = computed(() => !!wanted.value && wanted.value !== answer.value?.asked);
/** The text that the review's spans point into. */
export const reviewedText = computed(() => answer.value?.text ?? "");
export const isCurrent = computed(
  () => !reviewing.value && reviewedText.value === store.program.value,
);

/** The step of the first wrong line. Other methods and deliberate bugs have other steps. */
export const wrongStep = computed(() => {
  const { fault, backward_pass: pass } = store.tracedRequest.value ?? {};
  const isOnShow = store.mode.value === "reverse" && !fault && pass === review.value?.backward_pass;
  return isOnShow && !reviewing.value ? (review.value?.first_wrong?.step ?? null) : null;
});

export function startReviewing(): void {
  effect(() => {
    const asked = wanted.value;
    retries.value;
    const before = answer.peek();
    if (!asked || (asked === before?.asked && !before.error?.transient)) return;
    const controller = new AbortController();
    const isEdit = before?.opening === openings.peek();
    const timer = setTimeout(ask, isEdit ? TYPING_PAUSE_MS : 0, asked, controller.signal);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  });
}

async function ask(asked: string, abort: AbortSignal): Promise<void> {
  const [body, opened, step] = [JSON.parse(asked), openings.value, store.step.value];
  const outcome = await post<Review>("review", body, abort).then(
    (reply) => ({ reply, error: null }),
    (error: ApiError) => ({ reply: null, error }),
  );
  if (abort.aborted) return;
  const place = () => {
    const wrong = review.value?.first_wrong;
    return wrong && `${wrong.name} ${wrong.step}`;
  };
  // A link's own step, or one that the student has moved to meanwhile, is left alone.
  const mayMove = store.step.value === step && (answerHere.value || step === firstStep.value);
  const before = place();
  batch(() => {
    answer.value = { asked, text: body.program, opening: opened, ...outcome };
    if (mayMove && place() !== before && wrongStep.value !== null) store.goTo(wrongStep.value);
  });
}

export function showWrongStep(): void {
  const { backward_pass, first_wrong } = review.value ?? {};
  if (wrongStep.value !== null) store.goTo(wrongStep.value);
  else if (first_wrong?.step != null) {
    batch(() => {
      store.setOptions({ backward_pass, mode: undefined, tangents: undefined, fault: undefined });
      opening.value = { step: first_wrong.step ?? undefined };
    });
  }
}

export function writeMend(): void {
  const { span, mend } = review.value?.first_wrong ?? {};
  if (!span || !mend || !isCurrent.value) return;
  const text = store.program.value;
  const { from, to } = spanToRange(text)(span);
  store.program.value = text.slice(0, from) + mend + text.slice(to);
}
