import { defaultKeymap } from "@codemirror/commands";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import { followReview, margin } from "../review/margin";
import { ReviewSummary } from "../review/Summary";
import { readOnly } from "../state/home";
import { program } from "../state/store";
import { language } from "./language";
import { followStore, marks } from "./marks";
import { editing, followProgram } from "./text";
import { wrapping } from "./wrapping";

export function Editor() {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current as HTMLElement,
      doc: program.value,
      extensions: [
        lineNumbers(),
        margin,
        editing,
        EditorState.readOnly.of(readOnly),
        EditorView.editable.of(!readOnly),
        language,
        marks,
        keymap.of([
          ...defaultKeymap,
          { key: "Escape", run: ({ contentDOM }) => contentDOM.blur() === undefined },
        ]),
        placeholder("x = 2; y = 3x + x^2"),
        wrapping,
        EditorView.contentAttributes.of({ "aria-label": "Program text", tabindex: "0" }),
      ],
    });
    const stops = [...followProgram(editor), ...followStore(editor), followReview(editor)];
    return () => {
      for (const stop of stops) stop();
      editor.destroy();
    };
  }, []);
  return (
    <>
      <div class="editor" ref={parent} />
      <ReviewSummary />
    </>
  );
}
