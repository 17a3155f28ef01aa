/** Keeps the editor's text and the store's the same, with one undo history for every kind of edit. */
import { history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { Annotation, Compartment, Transaction } from "@codemirror/state";
import { EditorView, keymap, runScopeHandlers } from "@codemirror/view";
import { batch, effect } from "@preact/signals";
import { followEdit } from "../session/passes";
import { openings } from "../session/session";
import { startNewProgram } from "../session/work";
import { drag } from "../state/edits";
import { program } from "../state/store";

/** Marks an edit that was made outside the editor, as by a slider. */
const fromStore = Annotation.define<true>();
const undoHistory = new Compartment();
const newHistory = () =>
  history({ joinToEvent: (edit, adjacent) => adjacent || Boolean(edit.annotation(fromStore)) });

export const editing = [
  undoHistory.of(newHistory()),
  keymap.of(historyKeymap.map((binding) => ({ ...binding, scope: "editor page" }))),
  EditorView.updateListener.of(({ docChanged, state, startState, transactions }) => {
    if (!docChanged) return;
    const isNew = transactions.some(replacesEverything);
    if (isNew) startNewProgram();
    batch(() => {
      program.value = state.doc.toString();
      if (transactions.some((edit) => edit.docChanged && !edit.annotation(fromStore))) {
        followEdit(startState.doc.toString(), program.value, isNew);
      }
    });
  }),
];

function replacesEverything(edit: Transaction): boolean {
  if (!edit.docChanged || edit.annotation(fromStore)) return false;
  const { doc, selection } = edit.startState;
  const covers = (from: number, to: number) =>
    to - from > 1 && !(doc.sliceString(0, from) + doc.sliceString(to)).trim();
  let covered = covers(selection.main.from, selection.main.to);
  edit.changes.iterChangedRanges((from, to) => {
    covered ||= covers(from, to);
  });
  return covered;
}

/** Returns the functions that stop it. */
export function followProgram(editor: EditorView): (() => void)[] {
  let [opened, lastDrag] = [openings.peek(), drag.began];
  const stop = effect(() => {
    // All of one drag is given one time, so that it is undone at once however slow it was.
    const goesOn = drag.began !== null && drag.began === lastDrag;
    lastDrag = drag.began;
    setText(editor, program.value, [
      Transaction.time.of(drag.began ?? Date.now()),
      ...(goesOn ? [] : [isolateHistory.of("before")]),
    ]);
    if (openings.value === opened) return;
    opened = openings.value;
    // Undoing past an opening would write one program over another.
    for (const next of [[], newHistory()]) {
      editor.dispatch({ effects: undoHistory.reconfigure(next) });
    }
  });
  const undoFromOutside = (event: KeyboardEvent) => {
    const hasOwnUndo = (event.target as Element).closest?.(TAKES_TEXT);
    if (!hasOwnUndo && runScopeHandlers(editor, event, "page")) event.preventDefault();
  };
  addEventListener("keydown", undoFromOutside);
  return [stop, () => removeEventListener("keydown", undoFromOutside)];
}

const TAKES_TEXT = "input:not([type=range], [type=checkbox]), textarea, [contenteditable]";

/** Replaces only what differs, so that the cursor and the marks stay where they are. */
function setText(editor: EditorView, text: string, notes: Annotation<unknown>[]): void {
  const old = editor.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  editor.dispatch({
    changes: { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) },
    annotations: [fromStore.of(true), ...notes],
  });
}
