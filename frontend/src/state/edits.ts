import { batch, signal } from "@preact/signals";
import type { Span, TraceReply } from "../api/types";
import { program } from "./store";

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
function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "object" && value !== null && "re" in value && "im" in value) {
    return `(${literal(value.re)} + ${literal(value.im)}j)`.replace("+ -", "- ");
  }
  return String(value).replace("Infinity", "inf").replace("NaN", "nan");
}

/** The text with every number made the same, so that two texts can be told to differ in no more. */
export const withoutNumbers = (text: string) =>
  text.replace(/-?(?<![\w.])\d[\d.]*(e[-+]?\d+)?/g, "0");

interface Place {
  name: string;
  value: unknown;
  counts: boolean;
  from: number;
  to: number;
}

/** Where each input's value stands in `text`. Writing a value updates this without the server. */
export const inputPlaces = signal<{ text: string; places: Place[] }>({ text: "", places: [] });

export function locateInputs(text: string, { inputs, nodes }: TraceReply): void {
  const toRange = spanToRange(text);
  const places = inputs.flatMap(({ name, node, span, counts }) =>
    span ? [{ name, counts, value: nodes[node]?.value, ...toRange(span) }] : [],
  );
  inputPlaces.value = { text, places: places.sort((a, b) => a.from - b.from) };
}

/** When the slider that is being dragged was taken hold of. */
export const drag: { began: number | null } = { began: null };

/**
 * Writes values of inputs into the program, as an edit that can be undone.
 * Returns the names that have no known place in the text.
 */
export function writeInputs(values: Record<string, unknown>): string[] {
  const old = inputPlaces.value;
  if (old.text !== program.value) return Object.keys(values);
  let [text, copied] = ["", 0];
  const places = old.places.map(({ name, value, from, to, ...rest }) => {
    const changed = Object.hasOwn(values, name);
    text += old.text.slice(copied, from);
    const start = text.length;
    text += changed ? literal(values[name]) : old.text.slice(from, to);
    copied = to;
    return { ...rest, name, value: changed ? values[name] : value, from: start, to: text.length };
  });
  text += old.text.slice(copied);
  batch(() => {
    inputPlaces.value = { text, places };
    program.value = text;
  });
  return Object.keys(values).filter((name) => !places.some((place) => place.name === name));
}
