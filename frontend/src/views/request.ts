import { computed } from "@preact/signals";
import type { ProgramRequest } from "../api/types";
import { forOnePass } from "../state/request";
import { error, tracedRequest } from "../state/store";

/** The program on show, with the options that matter to a gradient. Null while it fails. */
export const trainingRequest = computed<ProgramRequest | null>(() =>
  error.value || !tracedRequest.value ? null : { ...tracedRequest.value, tangents: undefined },
);

export const passRequest = computed(
  () => trainingRequest.value && forOnePass(trainingRequest.value),
);
