import { computed, signal } from "@preact/signals";
import type { ApiError } from "../api/client";
import type { ProgramRequest, Span, Trace } from "../api/types";
import { Timeline } from "./timeline";

/** The request's fields other than the program. A default is left out. */
export type Options = Omit<ProgramRequest, "program">;

// What the student chose. A share link holds these, and whatever is declared with `kept`.

export const program = signal("");
export const options = signal<Options>({});
/** The index of the current step: steps[0] to steps[step] have happened. */
export const step = signal(0);
export const tab = signal("tape");
/** In practice mode nothing may show a gradient from beyond the current step. */
export const practising = signal(false);

// What the server answered.

/** The trace on show: the last good one, or the part of one that ran before an error. */
export const trace = signal<Trace | null>(null);
/** The text that the spans of the trace on show point into. */
export const tracedText = signal("");
/** The request that gave the last good trace. Other routes are asked about this one. */
export const tracedRequest = signal<ProgramRequest | null>(null);
/** With a fault on, the same program's trace without it. Its nodes have the same ids. */
export const correctTrace = signal<Trace | null>(null);
export const error = signal<ApiError | null>(null);
/** The text that the error's span points into. */
export const failedText = signal("");

export const timeline = computed(() => trace.value && new Timeline(trace.value));
export const currentStep = computed(() => trace.value?.steps[step.value]);
/** The mode of the trace on show. */
export const mode = signal<NonNullable<Options["mode"]>>("reverse");
/** True while the trace on show is of an earlier program, because this one fails. */
export const stale = computed(() => error.value !== null && trace.value !== error.value.partial);
/** The program ran here, but the real library would stop. To a student that is an error. */
export const wouldRaise = computed(() =>
  stale.value ? [] : (trace.value?.notes?.filter(({ code }) => code === "would_raise") ?? []),
);

// What the student is looking at.

export const pointedNode = signal<number | null>(null);
export const selectedNode = signal<number | null>(null);
/** Setting this takes the editor's cursor there. */
export const soughtSpan = signal<Span | null>(null);
/** Edges to light on the graph, such as those of one path. */
export const litEdges = signal<{ node: number; operand: number }[]>([]);
/** Cells to light in the arrays of some nodes. */
export const litCells = signal<
  { node: number; part: "value" | "gradient"; includes: (index: number[]) => boolean }[]
>([]);
export const allDigits = signal(false);
/** Changing this asks for the trace again, and keeps the step. */
export const wholeNodes = signal<number[]>([]);

export function goTo(index: number): void {
  const last = (trace.value?.steps.length ?? 1) - 1;
  step.value = Math.max(0, Math.min(index, last));
}

export function setOptions(changes: Options): void {
  options.value = { ...options.value, ...changes };
}
