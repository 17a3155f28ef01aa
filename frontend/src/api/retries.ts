import { signal } from "@preact/signals";

const RECONNECT_MS = 3000;

/** Counts the times to try again. Whatever failed for want of the server follows this. */
export const retries = signal(0);

let timer: number | undefined;

export function retryNow(): void {
  clearTimeout(timer);
  timer = undefined;
  retries.value++;
}

export function retrySoon(): void {
  timer ??= setTimeout(retryNow, RECONNECT_MS);
}

addEventListener("online", retryNow);
