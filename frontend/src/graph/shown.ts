/** The drawing on show. A trace brings one, and another style, room or fold asks for it alone. */

import { computed, effect, signal } from "@preact/signals";
import { type ApiError, post } from "../api/client";
import { retries } from "../api/retries";
import type { Schemas, Trace } from "../api/types";
import { forOnePass, traceRequest } from "../state/request";
import { trace, tracedRequest } from "../state/store";
import { Picture } from "./picture";
import { canRedraw, drawingFields } from "./view";

const redrawn = signal<{ of: Trace; svg: string } | null>(null);

export const shownSvg = computed(() =>
  redrawn.value?.of === trace.value ? redrawn.value.svg : trace.value?.svg,
);

/** It is read again only when the server's SVG differs. */
export const shownPicture = computed(() => (shownSvg.value ? new Picture(shownSvg.value) : null));

export const redrawFailed = signal(false);

const isOutdated = computed(() => {
  const asked = shownPicture.value?.about.asked;
  const wanted = JSON.stringify(drawingFields.value);
  return canRedraw.value && asked !== undefined && JSON.stringify(asked) !== wanted;
});

export const isRedrawing = computed(() => isOutdated.value && !redrawFailed.value);

/** Returns the function that stops it. */
export function keepDrawn(): () => void {
  return effect(() => {
    redrawFailed.value = false;
    const of = trace.value;
    if (!isOutdated.value || !of) return;
    void retries.value;
    // The trace of a run that failed part-way is of the program as it is now.
    const { whole, ...now } = traceRequest.peek();
    const { by_source, recompute } = now;
    const asked = of.output ? { by_source, recompute, ...tracedRequest.peek() } : now;
    const body = { ...forOnePass(asked as typeof now), ...drawingFields.value };
    const request = new AbortController();
    post<Schemas["DrawingReply"]>("drawing", body, request.signal)
      .catch((error: ApiError) => (of.output ? null : error.partial))
      .then((reply) => {
        if (request.signal.aborted) return;
        if (reply?.svg) redrawn.value = { of, svg: reply.svg };
        else redrawFailed.value = true;
      });
    return () => request.abort();
  });
}
