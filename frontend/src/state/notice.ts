import { signal } from "@preact/signals";

/** A message about something other than the program. It stays until dismissed or replaced. */
export const notice = signal<{ text: string; undo?: () => void } | null>(null);
