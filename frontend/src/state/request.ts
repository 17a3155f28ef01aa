/** What the page asks of the server. */
import { computed } from "@preact/signals";
import type { ProgramRequest } from "../api/types";
import { notation } from "./notation";
import * as store from "./store";

/** The fields that every route takes. */
export const request = computed<ProgramRequest>(() => ({
  program: store.program.value,
  ...store.options.value,
}));

/** With the fields that only `trace` takes. Changing one asks again, and keeps the step. */
export const traceRequest = computed(() => ({
  ...request.value,
  notation: notation.value,
  by_source: true,
  preview: true,
  cells: true,
  recompute: true,
  whole: store.wholeNodes.value,
}));

/** The request for the right backward pass, whichever method, rules or bug are on show. */
export function correctPass(asked: ProgramRequest): ProgramRequest {
  const { mode, tangents, rules, fault, ...rest } = asked;
  return rest;
}

/** One pass has no earlier gradients to pile up, so only `train` takes that fault. */
export const forOnePass = (asked: ProgramRequest): ProgramRequest =>
  asked.fault === "no_zero_grad" ? { ...asked, fault: undefined } : asked;
