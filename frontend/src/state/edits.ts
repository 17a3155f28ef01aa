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
  /** What keeps an array an array, such as `np.array`. */
  wrapper: string | null;
  /** Inputs that are unpacked from one value, as in `w, b = zeros(2)`, have the same range. */
  from: number;
  to: number;
}

/** Where each input's value stands in `text`. Writing a value updates this without the server. */
export const inputPlaces = signal<{ text: string; places: Place[] }>({ text: "", places: [] });

export function locateInputs(text: string, { inputs, nodes }: TraceReply): void {
  const toRange = spanToRange(text);
  const placed = inputs.flatMap((input) =>
    input.span ? { ...input, ...toRange(input.span) } : [],
  );
  placed.sort((a, b) => a.from - b.from || (a.item ?? 0) - (b.item ?? 0));
  // Any other overlap is no place to write: the two values would run into each other.
  const clashing = new Set(
    placed.flatMap((one, at) => {
      const next = placed[at + 1];
      const follows = next?.from === one.from && one.item !== null && next.item === one.item + 1;
      return next && next.from < one.to && !follows ? [one.from, next.from] : [];
    }),
  );
  const places = placed.flatMap(({ name, node, counts, constructor: wrapper, from, to }) =>
    clashing.has(from) ? [] : { name, value: nodes[node]?.value, counts, wrapper, from, to },
  );
  inputPlaces.value = { text, places };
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
  const isChanged = ({ name }: Place) => Object.hasOwn(values, name);
  const written = ({ value, wrapper }: Place) =>
    wrapper ? `${wrapper}(${literal(value)})` : literal(value);
  let [text, copied] = ["", 0];
  const places = old.places.flatMap(({ from, to }) => {
    if (from < copied) return [];
    const sharing = old.places
      .filter((place) => place.from === from)
      .map((place) => (isChanged(place) ? { ...place, value: values[place.name] } : place));
    text += old.text.slice(copied, from);
    const start = text.length;
    text += sharing.some(isChanged) ? sharing.map(written).join(", ") : old.text.slice(from, to);
    copied = to;
    return sharing.map((place) => ({ ...place, from: start, to: text.length }));
  });
  text += old.text.slice(copied);
  batch(() => {
    inputPlaces.value = { text, places };
    program.value = text;
  });
  return Object.keys(values).filter((name) => !places.some((place) => place.name === name));
}
