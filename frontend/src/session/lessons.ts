import { computed } from "@preact/signals";
import type { Example } from "../api/types";
import { gallery } from "../state/catalogue";
import { withoutNumbers } from "../state/edits";
import { program } from "../state/store";
import { exampleId, type Session } from "./session";

/** What a first visit opens on. It is part of the page, so that it need not wait for the gallery. */
export const STARTER = {
  program: "x = 2\ny = 3\na = x * y\nb = sin(x)\ns = a + b\nloss = s * s",
  watch: "x is used twice, so two contributions reach it. They add.",
};

export function sessionOf(example: Example): Session {
  const { program, request, step, view, id } = example;
  return { program: program.trimEnd(), options: request, step, tab: view, example: id };
}

const linesOf = (text: string) => withoutNumbers(text).split("\n").filter(Boolean);

/** The lesson that the program came from, for as long as most of its lines are still there. */
export const lesson = computed<(typeof STARTER & Partial<Example>) | undefined>(() => {
  const id = exampleId.value;
  const source = id ? gallery.items.value.find((example) => example.id === id) : STARTER;
  if (!source) return undefined;
  const [original, now] = [linesOf(source.program), new Set(linesOf(program.value))];
  const kept = original.filter((line) => now.has(line)).length;
  return kept >= original.length * (id ? 0.5 : 1) ? source : undefined;
});
