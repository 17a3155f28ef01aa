import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { StepCard } from "../card/StepCard";
import { error, step } from "../state/store";
import { moveTo } from "../transport/moves";
import { count } from "../ui/format";
import { Ask } from "./Ask";
import { nextQuestion, questions } from "./questions";
import { recordEnd, score, startRound, subject } from "./round";
import "./practice.css";

/** Takes the step card's place. Nothing needs hiding: the step asked about has not been taken. */
export function Practice() {
  return (
    <div class="practice stack">
      <Round key={subject.value} />
    </div>
  );
}

/** The questions on one program. */
function Round() {
  const [ended, setEnded] = useState<{ index: number; right: boolean } | null>(null);
  const onward = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => onward.current?.focus(), [ended]);

  const question = nextQuestion.value;
  if (ended?.index === step.value) {
    return (
      <>
        <div class="row verdict">
          <strong role="status">{ended.right ? "Right." : "Here is how it comes about."}</strong>
          <button type="button" class="primary" ref={onward} onClick={() => setEnded(null)}>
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
        onDone={(right, answer) => {
          recordEnd(question.node.name, right, answer);
          setEnded({ index: question.index, right });
          moveTo(question.index);
        }}
      />
    );
  }
  if (error.value) return <StepCard />;
  if (questions.value.length === 0) {
    return <p>This program has no gradient to work out. Open a fresh problem.</p>;
  }
  const { ended: answered, unaided } = score.value;
  const skipped = questions.value.length - answered;
  return (
    <div class="row verdict">
      <p role="status">
        <strong>The pass is finished.</strong>{" "}
        {answered > 0 && `You got ${unaided} of ${answered} at the first try, with no hint. `}
        {skipped > 0 && `You stepped past ${count(skipped, "question")}.`}
      </p>
      <button type="button" onClick={startRound}>
        Try it again
      </button>
    </div>
  );
}
