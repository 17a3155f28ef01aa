import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { retryNow } from "../api/retries";
import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { Latex } from "../card/Latex";
import { correctPass } from "../state/request";
import { pointedNode, timeline, trace, tracedRequest } from "../state/store";
import { ErrorMessage } from "../ui/ErrorMessage";
import { formatShape } from "../ui/format";
import { Prose } from "../ui/Prose";
import { type Question, questions } from "./questions";
import { attempts, recordHelp } from "./round";

interface AskProps {
  question: Question;
  onDone: (right: boolean, answer?: string) => void;
}

const HINTS = ["Hint: the rule", "Hint: the numbers"];
const MAX_HINTED_EDGES = 8;

export function Ask({ question, onDone }: AskProps) {
  const { name, shape, id } = question.node;
  const [text, setText] = useState("");
  const [answer, setAnswer] = useState<string>();
  const [hints, setHints] = useState(0);
  const field = useRef<HTMLInputElement>(null);

  const given = Object.entries(attempts.value).map(([node, attempt]) => [node, attempt.answer]);
  const answers = { ...Object.fromEntries(given), [name]: answer };
  const asked = answer === undefined ? null : tracedRequest.value;
  const request = asked && { ...correctPass(asked), answers, rounded: true };
  const { reply, error, loading } = useReply<Schemas["GradeReply"]>("grade", request);
  const verdict = loading ? undefined : reply?.results[name];

  useEffect(() => {
    if (verdict?.correct) onDone(true, answer);
    else if (verdict && !verdict.unreadable) recordHelp(name);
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

  function help() {
    if (hints === HINTS.length) return onDone(false, verdict?.unreadable ? undefined : answer);
    recordHelp(name);
    setHints(hints + 1);
  }
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (text.trim()) setAnswer(text);
        if (error) retryNow();
      }}
    >
      <label for="answer">
        <span class="muted">
          Question {questions.value.indexOf(question) + 1} of {questions.value.length}.
        </span>{" "}
        What is the gradient of <Named node={question.node} />, that is, ∂
        {trace.value?.output?.name}/∂
        {name}?
        {shape.length > 0 && (
          <>
            {" "}
            Give a formula. Its shape must be <span class="unbroken">{formatShape(shape)}</span>.
          </>
        )}
      </label>
      <div class="row">
        <input
          id="answer"
          ref={field}
          value={text}
          placeholder={shape.length > 0 ? "a formula" : "a number or a formula"}
          aria-describedby="names-to-use"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        <button type="submit" class="primary">
          Check
        </button>
        <button type="button" onClick={help}>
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
      <NamesToUse question={question} />
      {error && <ErrorMessage error={error} />}
    </form>
  );
}

/** The tape shows a node with no name by its text, while a formula needs a name for it. */
function Named({ node }: { node: Question["node"] }) {
  return (
    <>
      <strong>{node.name}</strong>
      {node.called && ` = ${node.called}`}
    </>
  );
}

/** Names the gradient that comes in, since a formula for an array nearly always needs it. */
function NamesToUse({ question }: { question: Question }) {
  const { nodes = [], steps = [] } = trace.value ?? {};
  const sender = nodes[steps[question.index]?.node ?? -1];
  if (!sender) return null;
  return (
    <p id="names-to-use" class="muted">
      A formula may use the program’s names, and any gradient already found: write{" "}
      <code>d{sender.name}</code> for that of <Named node={sender} />.
      {question.node.shape.length > 1 && (
        <>
          {" "}
          It may hold <code>@</code>, <code>.T</code>, <code>outer(a, b)</code>,{" "}
          <code>sum(…, axis=0)</code> and a mask such as <code>(x &gt; 0)</code>.
        </>
      )}
    </p>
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
        const sign = rule.rounded?.includes("numbers") ? " \\approx " : " = ";
        return (
          <p key={index}>
            {rule.sentence}
            {summed_axes &&
              ` Then sum over the copies that broadcasting made of ${question.node.name}.`}
            <span class="hinted-formula">
              <Latex latex={sides.map(({ latex }) => latex).join(sign)} />
            </span>
            {rule.terms?.map(({ term, meaning }) => (
              <span key={term} class="muted">
                <b>{term}</b> {meaning}.{" "}
              </span>
            ))}
          </p>
        );
      })}
    </div>
  );
}
