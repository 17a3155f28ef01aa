/** The editor's part of a review: a mark beside each gradient line, and a message under the first wrong one. */
import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  GutterMarker,
  gutter,
  WidgetType,
} from "@codemirror/view";
import { effect } from "@preact/signals";
import { render } from "preact";
import { revealLine } from "../program/scrolling";
import { spanToRange } from "../state/edits";
import { program } from "../state/store";
import { Prose } from "../ui/Prose";
import {
  isCurrent,
  MARKS,
  type Review,
  review,
  reviewedText,
  type Verdict,
  writeMend,
} from "./review";
import "./review.css";

const WORST_FIRST: Verdict[] = ["wrong", "carried_over", "unknown", "right"];

class Mark extends GutterMarker {
  constructor(readonly verdict: Verdict) {
    super();
  }
  override eq(other: Mark) {
    return other.verdict === this.verdict;
  }
  override toDOM() {
    const mark = document.createElement("span");
    mark.className = `review-mark ${this.verdict}`;
    mark.textContent = MARKS[this.verdict].sign;
    mark.title = `This line is ${MARKS[this.verdict].words}.`;
    return mark;
  }
}

class Message extends WidgetType {
  constructor(
    readonly text: string,
    readonly mend: string | null,
  ) {
    super();
  }
  override eq(other: Message) {
    return other.text === this.text && other.mend === this.mend;
  }
  override toDOM() {
    const place = document.createElement("div");
    place.className = "review-message";
    const mend = () => {
      writeMend();
      // The button is about to go, and the keyboard must not be left nowhere.
      document.querySelector<HTMLElement>(".review-summary")?.focus({ preventScroll: true });
    };
    render(
      <div class="callout error">
        <p>
          <Prose text={this.text} />
        </p>
        {this.mend && (
          <button type="button" onClick={mend}>
            Write <code>{this.mend}</code>
          </button>
        )}
      </div>,
      place,
    );
    return place;
  }
}

interface Shown {
  marks: RangeSet<GutterMarker>;
  decorations: DecorationSet;
}
const NOTHING: Shown = { marks: RangeSet.empty, decorations: Decoration.none };
const show = StateEffect.define<Shown>();

/** While the text is ahead of the review, the marks move with their lines. */
const shown = StateField.define<Shown>({
  create: () => NOTHING,
  update: ({ marks, decorations }, { effects, changes }) =>
    effects.find((one) => one.is(show))?.value ?? {
      marks: marks.map(changes),
      decorations: decorations.map(changes),
    },
  provide: (field) => EditorView.decorations.from(field, ({ decorations }) => decorations),
});

export const margin = [
  shown,
  gutter({ class: "review-gutter", markers: ({ state }) => state.field(shown).marks }),
];

function marked({ lines, first_wrong: wrong }: Review, { state: { doc } }: EditorView): Shown {
  const toRange = spanToRange(doc.toString());
  const verdicts = new Map<number, Verdict>();
  for (const verdict of WORST_FIRST.toReversed()) {
    for (const { span } of lines.filter((line) => line.verdict === verdict)) {
      verdicts.set(doc.lineAt(toRange(span).from).from, verdict);
    }
  }
  const marks = [...verdicts].map(([at, verdict]) => new Mark(verdict).range(at));
  const { from = 0, to = 0 } = wrong ? toRange(wrong.span) : {};
  const decorations = wrong && [
    Decoration.mark({ class: "review-wrong" }).range(from, to),
    Decoration.widget({
      widget: new Message(wrong.message, wrong.mend),
      block: true,
      side: 1,
    }).range(doc.lineAt(to).to),
  ];
  return { marks: RangeSet.of(marks, true), decorations: Decoration.set(decorations ?? [], true) };
}

/** Returns the function that stops it. */
export function followReview(editor: EditorView): () => void {
  let revealed: Review["first_wrong"] | undefined;
  return effect(() => {
    const reply = review.value;
    editor.dom.parentElement?.toggleAttribute("data-review-outdated", !isCurrent.value);
    if (reply && reviewedText.value !== program.value) return;
    editor.dispatch({ effects: show.of(reply ? marked(reply, editor) : NOTHING) });
    const wrong = reply?.first_wrong;
    if (wrong && wrong.message !== revealed?.message) {
      revealLine(editor, spanToRange(reviewedText.peek())(wrong.span).from);
    }
    revealed = wrong;
  });
}
