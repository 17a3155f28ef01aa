import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { StepCard } from "../card/StepCard";
import { firstStep } from "../state/runner";
import { error, step, tracedRequest } from "../state/store";
import { moveTo } from "../transport/moves";
import { Ask, type Outcome } from "./Ask";
import { nextQuestion, questions } from "./questions";
import "./practice.css";

/** Takes the step card's place. Nothing needs hiding: the step asked about has not been taken. */
export function Practice() {
  return (
    <div class="practice stack">
      <Round key={JSON.stringify(tracedRequest.value)} />
    </div>
  );
}

/** The questions on one program. */
function Round() {
  const [outcomes, setOutcomes] = useState<Record<string, Outcome>>({});
  const [reviewing, setReviewing] = useState<number | null>(null);
  const onward = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => onward.current?.focus(), [reviewing]);

  const all = questions.value;
  const question = nextQuestion.value;
  const reviewed = reviewing === step.value && all.find(({ index }) => index === reviewing);
  if (reviewed) {
    return (
      <>
        <div class="row verdict">
          <strong role="status">
            {outcomes[reviewed.node.name]?.right ? "Right." : "Here is how it comes about."}
          </strong>
          <button type="button" class="primary" ref={onward} onClick={() => setReviewing(null)}>
            {question ? "Next question" : "Finish"}
          </button>
        </div>
        <StepCard />
      </>
    );
  }
  if (question) {
    return (
      <Ask
        key={question.index}
        question={question}
        earlier={outcomes}
        onDone={(outcome) => {
          setOutcomes({ ...outcomes, [question.node.name]: outcome });
          setReviewing(question.index);
          moveTo(question.index);
        }}
      />
    );
  }
  if (error.value) return <StepCard />;
  if (all.length === 0) {
    return (
      <p>This program has no gradient small enough to work out by hand. Open a fresh problem.</p>
    );
  }
  const unaided = Object.values(outcomes).filter((outcome) => outcome.unaided).length;
  const again = () => {
    setOutcomes({});
    moveTo(firstStep.value);
  };
  return (
    <div class="row verdict">
      <p role="status">
        <strong>The pass is finished.</strong> You got {unaided} of {all.length} at the first try,
        with no hint.
      </p>
      <button type="button" onClick={again}>
        Try it again
      </button>
    </div>
  );
}
