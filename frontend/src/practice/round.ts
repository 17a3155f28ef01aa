/** How a student has done on one program's questions. */
import { computed, effect } from "@preact/signals";
import { isRecord, kept } from "../state/kept";
import { correctPass } from "../state/request";
import { firstStep, opening } from "../state/runner";
import { error, goTo, practising, tracedRequest } from "../state/store";

export interface Attempt {
  /** A wrong answer was given, or a hint taken. */
  helped?: boolean;
  /** How it first ended. To go back and answer again changes nothing. */
  outcome?: "unaided" | "right" | "shown";
  /** The last answer given. If it was wrong, a later answer may have inherited the error. */
  answer?: string;
}

const NO_ROUND = { of: 0, attempts: {} as Record<string, Attempt> };
const round = kept(
  "round",
  NO_ROUND,
  (value) =>
    isRecord(value) && isRecord(value.attempts) && Object.values(value.attempts).every(isRecord),
);

/** Stands for the program and its options, so that a link need not hold them twice. */
export const subject = computed(() => {
  const text = JSON.stringify(tracedRequest.value && correctPass(tracedRequest.value));
  return [...text].reduce((hash, letter) => (Math.imul(hash, 31) + letter.charCodeAt(0)) | 0, 1);
});

/** By the name of the node that was asked about. */
export const attempts = computed(() =>
  round.value.of === subject.value ? round.value.attempts : {},
);

function record(name: string, changes: Attempt): void {
  const attempt = { ...attempts.value[name], ...changes };
  round.value = { of: subject.value, attempts: { ...attempts.value, [name]: attempt } };
}

export const recordHelp = (name: string) => record(name, { helped: true });

export function recordEnd(name: string, right: boolean, answer?: string): void {
  const { helped, outcome } = attempts.value[name] ?? {};
  const now = right ? (helped ? "right" : "unaided") : "shown";
  record(name, { outcome: outcome ?? now, answer });
}

export const score = computed(() => {
  const outcomes = Object.values(attempts.value).flatMap(({ outcome }) => outcome ?? []);
  return { ended: outcomes.length, unaided: outcomes.filter((one) => one === "unaided").length };
});

export function startRound(): void {
  round.value = NO_ROUND;
  goTo(firstStep.value);
}

effect(() => {
  const onShow = practising.value && tracedRequest.value && !opening.value && !error.value;
  if (onShow && round.value !== NO_ROUND && round.value.of !== subject.value) startRound();
});
