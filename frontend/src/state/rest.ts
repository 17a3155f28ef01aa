/** A trace is shown as soon as its pass is complete. The rest of the program is asked for after. */
import { effect, signal } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import { retries } from "../api/retries";
import type { Schemas, Trace } from "../api/types";
import { forOnePass } from "./request";
import { stale, trace, tracedRequest } from "./store";

/** So that dragging a slider does not set off a whole training run at each move. */
const PAUSE_MS = 250;
const ONLY_IN_A_TRACE = ["fault_harmless", "no_drawing"];

/** Why the later rounds of the trace on show are not known, if they could not be run. */
export const restError = signal<ApiError | null>(null);

function completed(shown: Trace, whole: Schemas["GradReply"]): Trace {
  const own = shown.notes?.filter(({ code }) => ONLY_IN_A_TRACE.includes(code)) ?? [];
  const notes = [...whole.notes.filter(({ code }) => !ONLY_IN_A_TRACE.includes(code)), ...own];
  const { printed, backward_passes } = whole;
  return { ...shown, notes, printed, backward_passes, unfinished: false };
}

/** `replace` is given the trace on show, and the same with all that the program prints and notes. */
export function followRest(replace: (shown: Trace, whole: Trace) => void): void {
  effect(() => {
    const [shown, asked] = [trace.value, tracedRequest.value];
    restError.value = null;
    if (!shown?.unfinished || !asked || stale.value) return;
    retries.value;
    const request = new AbortController();
    const timer = setTimeout(() => {
      post<Schemas["GradReply"]>("grad", forOnePass(asked), request.signal).then(
        (whole) => request.signal.aborted || replace(shown, completed(shown, whole)),
        (error: ApiError) => {
          if (!request.signal.aborted) restError.value = error;
        },
      );
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      request.abort();
    };
  });
}
