import type { EditorView } from "@codemirror/view";

const latest = new WeakMap<EditorView, number>();

/**
 * Brings a line into view, with any message under it. It scrolls the editor alone, since on a phone
 * the page must stay at the transport, and never from under the cursor.
 */
export function revealLine(editor: EditorView, position: number, tries = 3): void {
  clearTimeout(latest.get(editor));
  editor.requestMeasure({
    key: latest,
    read: () => ({
      line: editor.lineBlockAt(Math.min(position, editor.state.doc.length)),
      top: editor.scrollDOM.scrollTop,
      height: editor.scrollDOM.clientHeight,
    }),
    write({ line, top, height }) {
      if (editor.hasFocus || (line.top >= top && line.bottom <= top + height)) return;
      editor.scrollDOM.scrollTop = Math.min(line.top, (line.top + line.bottom - height) / 2);
      // The heights of far lines are guesses, until scrolling has had them drawn.
      if (tries > 1) latest.set(editor, setTimeout(revealLine, 50, editor, position, tries - 1));
    },
  });
}
