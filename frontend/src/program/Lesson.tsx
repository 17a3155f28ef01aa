import { lesson } from "../session/lessons";
import { openExample } from "../session/work";
import { gallery } from "../state/catalogue";
import { options, practising } from "../state/store";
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

/** The sentence under the program that a first visit opens on. It is about the backward pass. */
export function WhatToWatch() {
  const { mode, fault } = options.value;
  if (!lesson.value || lesson.value.id || mode === "forward" || fault) return null;
  return (
    <div class="extra">
      <h2>What to watch</h2>
      <p>{lesson.value.watch}</p>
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
      <h2>
        {index + 1}. {title}
      </h2>
      <Paragraphs text={watch} />
      {question && (
        <div class="callout stack">
          <Paragraphs text={question} />
          {answer && (
            <details key={id}>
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
          <button type="button" title={next.title} onClick={() => openExample(next)}>
            Next lesson
          </button>
        )}
      </div>
    </div>
  );
}
