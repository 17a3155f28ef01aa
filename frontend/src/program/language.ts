/** Highlighting, indentation and completion. */
import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import {
  HighlightStyle,
  indentUnit,
  StreamLanguage,
  syntaxHighlighting,
  syntaxTree,
} from "@codemirror/language";
import { python } from "@codemirror/legacy-modes/mode/python";
import { type EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { operations } from "../state/catalogue";

const NOT_OPERATIONS = {
  derivatives: "grad value_and_grad jacobian hessian jvp vjp no_grad param const",
  constructor: "array zeros ones full eye arange linspace zeros_like ones_like randn rand",
};

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/[A-Za-z_]\w*/);
  const inside = syntaxTree(context.state).resolveInner(context.pos, -1).name;
  if (/comment|string/.test(inside)) return null;
  if (!context.explicit && (word?.text.length ?? 0) < 2) return null;
  // A name that the program sets is finished: Tab must not turn the gradient `de` into `det`.
  const isSet = new RegExp(`\\b${word?.text}\\s*\\+?=`).test(context.state.doc.toString());
  if (!context.explicit && isSet) return null;
  await operations.load();
  if (!context.view?.hasFocus) return null;
  const options = [
    ...operations.items.value.map(({ name, family }) => ({ label: name, detail: family })),
    ...Object.entries(NOT_OPERATIONS).flatMap(([detail, names]) =>
      names.split(" ").map((label) => ({ label, detail })),
    ),
  ];
  // Only what starts with the word: a looser match would pop up over most variables' names.
  const typed = word?.text ?? "";
  const matches = options.filter(({ label }) => label.startsWith(typed) && label !== typed);
  const shortestFirst = matches.map((one) => ({ ...one, boost: -one.label.length }));
  return { from: word?.from ?? context.pos, options: shortestFirst };
}

function acceptFirstCompletion(editor: EditorView): boolean {
  if (!selectedCompletion(editor.state)) moveCompletionSelection(true)(editor);
  return acceptCompletion(editor);
}

export const language = [
  StreamLanguage.define(python),
  indentUnit.of("    "),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.number, class: "token-number" },
      { tag: [tags.keyword, tags.meta], class: "token-keyword" },
      { tag: [tags.comment, tags.string], class: "token-comment" },
    ]),
  ),
  // Nothing is selected at first, so that Enter after a name such as `so` still ends the line.
  autocompletion({ override: [complete], selectOnOpen: false, icons: false, interactionDelay: 0 }),
  keymap.of([{ key: "Tab", run: acceptFirstCompletion }]),
];
