/** What a long line wraps onto hangs in from the line's own indent, so that blocks keep their shape. */
import type { Text } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

/** In characters. A deeper hang would leave too little of a narrow editor. */
const DEEPEST = 12;

function indents(doc: Text, { from, to }: { from: number; to: number }) {
  const marks = [];
  for (let number = doc.lineAt(from).number; number <= doc.lineAt(to).number; number++) {
    const line = doc.line(number);
    const indent = Math.min(line.text.search(/[^ ]|$/), DEEPEST);
    const attributes = { style: `--indent: ${indent}ch` };
    if (indent > 0) marks.push(Decoration.line({ attributes }).range(line.from));
  }
  return Decoration.set(marks);
}

export const wrapping = [
  EditorView.lineWrapping,
  ViewPlugin.define(
    ({ state, viewport }) => ({
      marks: indents(state.doc, viewport),
      update({ docChanged, viewportChanged, view }: ViewUpdate) {
        if (docChanged || viewportChanged) this.marks = indents(view.state.doc, view.viewport);
      },
    }),
    { decorations: ({ marks }) => marks },
  ),
];
