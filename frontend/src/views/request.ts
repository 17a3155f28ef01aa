import { computed } from "@preact/signals";
import type { ProgramRequest } from "../api/types";
import { error, tracedRequest } from "../state/store";

/** The program on show, with the options that matter to a gradient. Null while it fails. */
export const trainingRequest = computed<ProgramRequest | null>(() =>
  error.value || !tracedRequest.value ? null : { ...tracedRequest.value, tangents: undefined },
);

/** The same for a single pass, in which forgetting to zero the gradients does no harm. */
export const passRequest = computed<ProgramRequest | null>(() => {
  const request = trainingRequest.value;
  return request?.fault === "no_zero_grad" ? { ...request, fault: undefined } : request;
});
