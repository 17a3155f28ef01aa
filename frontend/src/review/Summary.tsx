import { soughtSpan } from "../state/store";
import { count, formatNumber, formatShape } from "../ui/format";
import { isCurrent, type Review, review, showWrongStep, wrongStep } from "./review";

/** How many lines of the text have each verdict. */
function tally({ lines }: Review, verdict: string): number {
  return new Set(lines.filter((one) => one.verdict === verdict).map(({ span }) => span.line)).size;
}

export function Headline({ reply }: { reply: Review }) {
  const [right, wrong, carried, unknown] = ["right", "wrong", "carried_over", "unknown"].map(
    (verdict) => tally(reply, verdict),
  ) as [number, number, number, number];
  if (reply.first_wrong) {
    return (
      <>
        <strong class="wrong">✗ Line {reply.first_wrong.span.line} is wrong.</strong>
        {wrong > 1 && ` So ${wrong > 2 ? "are" : "is"} ${count(wrong - 1, "other line")}.`}
        {carried > 0 &&
          ` ${count(carried, "line")} marked ↳ only ${carried > 1 ? "carry" : "carries"} an error on.`}
      </>
    );
  }
  if (unknown > 0) {
    return (
      <>
        <strong>No line was found wrong.</strong> {count(unknown, "line")} marked ? could not be
        judged.
      </>
    );
  }
  return (
    <strong>✓ Your {right > 1 ? `${right} gradient lines are` : "gradient line is"} right.</strong>
  );
}

/** Under the editor, where it can be seen and heard even if the line is scrolled away. */
export function ReviewSummary() {
  const reply = review.value;
  const wrong = reply?.first_wrong;
  if (!reply) return null;
  function showLine() {
    soughtSpan.value = wrong && isCurrent.value ? { ...wrong.span } : null;
  }
  return (
    <p class="review-summary" role="status" tabIndex={-1} aria-busy={!isCurrent.value}>
      <Headline reply={reply} />{" "}
      {wrong && (
        <>
          <span class="visually-hidden">{wrong.message.replaceAll("`", "")} </span>
          <button type="button" class="link" onClick={showLine}>
            Go to the line
          </button>
          {wrong.step !== null && (
            <button type="button" class="link" onClick={showWrongStep}>
              Show its step
            </button>
          )}
        </>
      )}
    </p>
  );
}

/** On the card of the edge that the wrong line stands for: their number beside the true one. */
export function StepRemark({ at }: { at: number }) {
  const wrong = review.value?.first_wrong;
  if (!wrong || wrongStep.value !== at) return null;
  const { yours, true: right, index, shape, your_shape } = wrong.numbers;
  const name = (
    <code>{wrong.numbers.name + (index.length > 0 ? `[${index.join(", ")}]` : "")}</code>
  );
  return (
    <p class="strip review-remark">
      <strong class="wrong">✗</strong> After your line {wrong.span.line}, {name}{" "}
      {your_shape ? (
        <>
          has the shape <strong>{formatShape(your_shape)}</strong>. It should have{" "}
          <strong class="gradient">{formatShape(shape)}</strong>.
        </>
      ) : (
        <>
          is <strong>{formatNumber(yours)}</strong>. It should be{" "}
          <strong class="gradient">{formatNumber(right)}</strong>.
        </>
      )}
    </p>
  );
}
