import { isStarter, lesson, markDone, STARTER } from "../session/lessons";
import { exampleId } from "../session/session";
import { openExample } from "../session/work";
import { gallery } from "../state/catalogue";
import { options, practising, step } from "../state/store";
import { lastStep } from "../transport/moves";
import { Prose } from "../ui/Prose";

function Paragraphs({ text }: { text: string }) {
  return (
    <>
      {text.split(/\n\s*\n/).map((paragraph) => (
        <p key={paragraph}>
          <Prose text={paragraph} />
        </p>
      ))}
    </>
  );
}

async function startCourse(): Promise<void> {
  await gallery.load();
  const [first] = gallery.items.value;
  if (first) openExample(first);
}

/** What stands under the program that a first visit opens on. */
export function Welcome() {
  const { mode, fault } = options.value;
  if (!isStarter.value || mode === "forward" || fault) return null;
  return (
    <div class="extra stack">
      <h2>What to watch</h2>
      <p>{STARTER.watch}</p>
      {step.value > 0 && step.value === lastStep.value && (
        <div class="row">
          <button type="button" onClick={startCourse}>
            Start the course
          </button>
        </div>
      )}
    </div>
  );
}

export function Lesson() {
  const { id, title, watch = "", question, answer } = lesson.value ?? {};
  if (!id || practising.value) return null;
  const course = gallery.items.value;
  const index = course.findIndex((example) => example.id === id);
  const [previous, next] = [course[index - 1], course[index + 1]];
  return (
    <div class="lesson stack">
      <div class="lesson-heading">
        <h2>
          {index + 1}. {title}
        </h2>
        <button
          type="button"
          aria-label="Close the lesson"
          onClick={() => (exampleId.value = undefined)}
        >
          ×
        </button>
      </div>
      <Paragraphs text={watch} />
      {question && (
        <div class="callout stack">
          <Paragraphs text={question} />
          {answer && (
            <details key={id} onToggle={() => markDone(id)}>
              <summary>Show the answer</summary>
              <Paragraphs text={answer} />
            </details>
          )}
        </div>
      )}
      <div class="row">
        {previous && (
          <button type="button" onClick={() => openExample(previous)}>
            Previous lesson
          </button>
        )}
        {next && (
          <button
            type="button"
            title={next.title}
            onClick={() => {
              markDone(id);
              openExample(next);
            }}
          >
            Next lesson
          </button>
        )}
      </div>
    </div>
  );
}
