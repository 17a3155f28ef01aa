/** Ties the text to the trace: the current step's source, the pointed node's, and the error's. */
import { setDiagnostics } from "@codemirror/lint";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { computed, effect } from "@preact/signals";
import { wrongStep } from "../review/review";
import { spanToRange } from "../state/edits";
import * as store from "../state/store";
import { revealLine } from "./scrolling";

const setMarks = StateEffect.define<DecorationSet>();

/** Each node's place in the editor, or null while the text is ahead of the trace. */
const ranges = computed(() => {
  if (store.tracedText.value !== store.program.value) return null;
  const toRange = spanToRange(store.tracedText.value);
  return store.trace.value?.nodes.map(({ span }) => span && toRange(span)) ?? [];
});

/** The node with the narrowest source at a position. In a loop, the one nearest the current step. */
function nodeAt(position: number): number | null {
  const current = store.currentStep.value?.node ?? 0;
  let best: { id: number; width: number } | null = null;
  for (const [id, range] of (ranges.value ?? []).entries()) {
    if (!range || position < range.from || position >= range.to) continue;
    const width = range.to - range.from;
    const nearer = best && Math.abs(id - current) < Math.abs(best.id - current);
    if (!best || width < best.width || (width === best.width && nearer)) best = { id, width };
  }
  return best?.id ?? null;
}

export const marks = [
  StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (old, { effects, changes }) =>
      effects.find((one) => one.is(setMarks))?.value ?? old.map(changes),
    provide: (field) => EditorView.decorations.from(field),
  }),
  EditorView.domEventHandlers({
    mousemove({ clientX: x, clientY: y }, editor) {
      // A position lies between two characters: take the one that the pointer is over.
      const position = editor.posAtCoords({ x: x - editor.defaultCharacterWidth / 2, y });
      store.pointedNode.value = position === null ? null : nodeAt(position);
    },
    mouseleave() {
      store.pointedNode.value = null;
    },
  }),
];

/** The editor lays the page out twice for any change, so a step is painted before it is told. */
function afterPaint(run: () => void): () => void {
  let timer: number | undefined;
  const frame = requestAnimationFrame(() => {
    timer = setTimeout(run);
  });
  return () => {
    cancelAnimationFrame(frame);
    clearTimeout(timer);
  };
}

function markNodes(editor: EditorView): (() => void) | undefined {
  const { kind, node } = store.currentStep.value ?? {};
  const pointed = store.pointedNode.value ?? store.selectedNode.value;
  if (!ranges.value && !store.stale.value) return;
  const current = ranges.value?.[node ?? -1];
  const wanted = [
    { range: current, class: `source-current ${kind === "forward" ? "forward" : "backward"}` },
    { range: ranges.value?.[pointed ?? -1], class: "source-pointed" },
  ];
  const decorations = wanted.flatMap(({ range, ...look }) =>
    range && range.from < range.to ? Decoration.mark(look).range(range.from, range.to) : [],
  );
  return afterPaint(() => {
    editor.dispatch({ effects: setMarks.of(Decoration.set(decorations, true)) });
  });
}

function followStep(editor: EditorView): () => void {
  const at = store.step.value;
  return afterPaint(() => {
    const range = ranges.peek()?.[store.currentStep.peek()?.node ?? -1];
    // At the step of a wrong gradient line, that line and its message stay in view instead.
    if (range && wrongStep.peek() !== at) revealLine(editor, range.from);
  });
}

function markError(editor: EditorView): void {
  const error = store.error.value;
  const text = error ? store.failedText.value : store.tracedText.value;
  const errors = error ? [error] : store.wouldRaise.value;
  if (errors.length > 0 && text !== store.program.value) return;
  const found = errors.flatMap(({ span, message }) => {
    const said = `${message} ${error?.hint ?? ""}`.replaceAll("`", "");
    return span ? { ...spanToRange(text)(span), message: said, severity: "error" as const } : [];
  });
  editor.dispatch(setDiagnostics(editor.state, found));
}

function seekSpan(editor: EditorView): void {
  const span = store.soughtSpan.value;
  if (!span) return;
  const { from } = spanToRange(store.program.peek())(span);
  editor.dispatch({ selection: { anchor: from }, scrollIntoView: true });
  editor.focus();
}

/** Returns the functions that stop it. */
export function followStore(editor: EditorView): (() => void)[] {
  return [markNodes, followStep, markError, seekSpan].map((update) => effect(() => update(editor)));
}
