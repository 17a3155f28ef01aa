import { computed, signal } from "@preact/signals";
import type { Example } from "../api/types";
import { gallery } from "../state/catalogue";
import { withoutNumbers } from "../state/edits";
import { program } from "../state/store";
import { exampleId, type Session } from "./session";
import { stored } from "./storage";

/** What a first visit opens on. It is part of the page, so that it need not wait for the gallery. */
export const STARTER = {
  program: "x = 2\ny = 3\na = x * y\nb = sin(x)\ns = a + b\nloss = s * s",
  watch: "x is used twice, so two contributions reach it. They add.",
};

export const isStarter = computed(
  () => !exampleId.value && withoutNumbers(program.value) === withoutNumbers(STARTER.program),
);

export function sessionOf(example: Example): Session {
  const { request, step, view, id } = example;
  return { program: example.program.trimEnd(), options: request, step, tab: view, example: id };
}

/** The lesson on show. It stays, whatever is done to its program, until it is closed. */
export const lesson = computed(() => gallery.items.value.find(({ id }) => id === exampleId.value));

const finished = stored("localStorage", "done.", (value) => value === true);
const readDone = () => new Set(finished.all().map(([id]) => id));

/** The ids of the lessons that are done. */
export const lessonsDone = signal(readDone());
addEventListener("storage", () => (lessonsDone.value = readDone()));

export function markDone(id: string): void {
  finished.write(id, true);
  lessonsDone.value = readDone();
}
