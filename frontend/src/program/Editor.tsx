import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { effect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { program } from "../state/store";
import { language } from "./language";
import { followStore, marks } from "./marks";

export function Editor() {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current as HTMLElement,
      doc: program.value,
      extensions: [
        lineNumbers(),
        history(),
        language,
        marks,
        keymap.of([
          ...defaultKeymap,
          ...historyKeymap,
          { key: "Escape", run: ({ contentDOM }) => contentDOM.blur() === undefined },
        ]),
        placeholder("x = 2; y = 3x + x^2"),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Program text", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) program.value = state.doc.toString();
        }),
      ],
    });
    const stops = [effect(() => setText(editor, program.value)), ...followStore(editor)];
    return () => {
      for (const stop of stops) stop();
      editor.destroy();
    };
  }, []);
  return <div class="editor" ref={parent} />;
}

/** Replaces only what differs, so that the cursor and the marks stay where they are. */
function setText(editor: EditorView, text: string): void {
  const old = editor.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const insert = text.slice(head, text.length - tail);
  editor.dispatch({ changes: { from: head, to: old.length - tail, insert } });
}
