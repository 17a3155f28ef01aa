import type { Span } from "../api/types";
import { program, trace, tracedRequest } from "./store";

/** A span counts code points, while JavaScript and CodeMirror count UTF-16 units. */
export function spanToRange(text: string): (span: Span) => { from: number; to: number } {
  const starts = [0];
  let offset = 0;
  for (const character of text) {
    offset += character.length;
    starts.push(offset);
  }
  return (span) => ({ from: starts[span.start] ?? offset, to: starts[span.end] ?? offset });
}

/** A value from the API, as a program would write it. */
export function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "object" && value !== null && "re" in value && "im" in value) {
    return `(${literal(value.re)} + ${literal(value.im)}j)`.replace("+ -", "- ");
  }
  return String(value).replace("Infinity", "inf").replace("NaN", "nan");
}

/**
 * Writes values of inputs into the text of the traced program, as an edit that can be undone.
 * Returns the names that have no place in the text.
 */
export function writeInputs(values: Record<string, unknown>): string[] {
  let text = tracedRequest.value?.program ?? "";
  const toRange = spanToRange(text);
  const places = (trace.value?.inputs ?? []).flatMap(({ name, span }) =>
    span && Object.hasOwn(values, name) ? [{ name, ...toRange(span) }] : [],
  );
  for (const { name, from, to } of places.sort((a, b) => b.from - a.from)) {
    text = text.slice(0, from) + literal(values[name]) + text.slice(to);
  }
  program.value = text;
  return Object.keys(values).filter((name) => !places.some((place) => place.name === name));
}
