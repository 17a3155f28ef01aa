import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { Latex } from "../card/Latex";
import { pointedNode, timeline, trace, tracedRequest } from "../state/store";
import { ErrorMessage } from "../ui/ErrorMessage";
import { formatShape } from "../ui/format";
import { Prose } from "../ui/Prose";
import { type Question, questions } from "./questions";

export interface Outcome {
  right: boolean;
  /** Right at the first try, with no hint. */
  unaided: boolean;
  /** The last answer given. If it was wrong, a later answer may have inherited the error. */
  answer?: string;
}

interface AskProps {
  question: Question;
  earlier: Record<string, Outcome>;
  onDone: (outcome: Outcome) => void;
}

const HINTS = ["Hint: the rule", "Hint: the numbers"];
const MAX_HINTED_EDGES = 8;

/** `[[?, ?], [?, ?]]`. */
const blanks = ([length, ...rest]: number[]): string =>
  length === undefined ? "?" : `[${Array(length).fill(blanks(rest)).join(", ")}]`;

export function Ask({ question, earlier, onDone }: AskProps) {
  const { name, shape, id } = question.node;
  const [text, setText] = useState("");
  const [answer, setAnswer] = useState<string>();
  const [hints, setHints] = useState(0);
  const missed = useRef(false);
  const field = useRef<HTMLInputElement>(null);

  const given = Object.entries(earlier).map(([node, outcome]) => [node, outcome.answer]);
  const { program, inputs, output, seed } = tracedRequest.value ?? {};
  const answers = { ...Object.fromEntries(given), [name]: answer };
  const request = answer === undefined ? null : { program, inputs, output, seed, answers };
  const { reply, error, loading } = useReply<Schemas["GradeReply"]>("grade", request);
  const verdict = loading ? undefined : reply?.results[name];

  useEffect(() => {
    if (verdict?.correct) onDone({ right: true, unaided: !missed.current && hints === 0, answer });
    else if (verdict && !verdict.unreadable) missed.current = true;
  }, [verdict]);
  // Before the question is painted, so that the first key typed is not lost.
  useLayoutEffect(() => {
    // The focus is taken from the button that led here, never from the editor or an outer page.
    const from = document.hasFocus() ? document.activeElement : null;
    if (from === document.body) field.current?.focus({ preventScroll: true });
    else if (from?.matches(".tools > button, .problem-picker button")) field.current?.focus();
    pointedNode.value = id;
    return () => {
      pointedNode.value = null;
    };
  }, [id]);

  const giveUp = () =>
    onDone({ right: false, unaided: false, answer: verdict?.unreadable ? undefined : answer });
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (text.trim()) setAnswer(text);
      }}
    >
      <label for="answer">
        <span class="muted">
          Question {questions.value.indexOf(question) + 1} of {questions.value.length}.
        </span>{" "}
        What is the gradient of <strong>{name}</strong>, that is, ∂{trace.value?.output?.name}/∂
        {name}?{shape.length > 0 && ` It has the shape ${formatShape(shape)}.`}
      </label>
      <div class="row">
        <input
          id="answer"
          ref={field}
          value={text}
          placeholder={shape.length > 0 ? blanks(shape) : "0.5, 1/3, 2 * cos(1)…"}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        <button type="submit" class="primary">
          Check
        </button>
        <button
          type="button"
          onClick={() => (hints < HINTS.length ? setHints(hints + 1) : giveUp())}
        >
          {HINTS[hints] ?? "Show the answer"}
        </button>
      </div>
      <div role="status" class="stack">
        {verdict && !verdict.correct && (
          <p class="callout error">
            {!verdict.unreadable && <strong>Not quite. </strong>}
            <Prose text={verdict.message} />
          </p>
        )}
        {hints > 0 && <Hint question={question} withNumbers={hints > 1} />}
      </div>
      {error && <ErrorMessage error={error} />}
    </form>
  );
}

function Hint({ question, withNumbers }: { question: Question; withNumbers: boolean }) {
  const steps = trace.value?.steps ?? [];
  const arrivals = timeline.value?.received(question.node.id, question.index) ?? [];
  return (
    <div class="callout stack">
      {arrivals.length > 1 && <p>It receives {arrivals.length} contributions, and they add.</p>}
      {arrivals.slice(-MAX_HINTED_EDGES).map((index) => {
        const { rule, summed_axes } = steps[index] ?? {};
        if (!rule) return null;
        const sides = withNumbers ? [rule.formula, rule.numbers] : [rule.formula];
        return (
          <p key={index}>
            {rule.sentence}
            {summed_axes &&
              ` Then sum over the copies that broadcasting made of ${question.node.name}.`}
            <span class="hinted-formula">
              <Latex latex={sides.map(({ latex }) => latex).join(" = ")} />
            </span>
          </p>
        );
      })}
    </div>
  );
}
