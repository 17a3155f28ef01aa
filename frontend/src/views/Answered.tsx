import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Note } from "../api/types";
import type { Answer } from "../api/useReply";
import { error, trace } from "../state/store";
import { ErrorMessage } from "../ui/ErrorMessage";
import { NoteCallout } from "../ui/NoteCallout";
import "./views.css";

/** Long enough that a view follows a slider without flashing, and too short to be read. */
const GRACE_MS = 150;

/** A view of a reply. One that no longer answers the program is taken away. */
export function Answered<Reply>(props: {
  answer: Answer<Reply>;
  children: (reply: Reply) => ComponentChildren;
}) {
  const { reply, error: failure, loading } = props.answer;
  const [overdue, setOverdue] = useState(false);
  useEffect(() => {
    setOverdue(false);
    if (!loading) return;
    const timer = setTimeout(() => setOverdue(true), GRACE_MS);
    return () => clearTimeout(timer);
  }, [loading]);

  if (error.value) return <NeedsProgram />;
  if (failure && !loading) return <ErrorMessage error={failure} />;
  if (!reply || (loading && overdue)) return <p class="muted">Working…</p>;
  return (
    <div class="view stack" aria-busy={loading}>
      {props.children(reply)}
    </div>
  );
}

export const NeedsProgram = () => <p class="muted">This view needs a program that runs.</p>;

export const NeedsInput = () => (
  <p class="muted">
    This program has no input to differentiate. Give a name a value, as in <code>x = 2</code>.
  </p>
);

/** The notes of a reply, less those that already stand beside the program. */
export function ViewNotes({ notes }: { notes: Note[] }) {
  const shown = new Set(trace.value?.notes?.map(({ message }) => message));
  return (
    <>
      {notes
        .filter(({ message }) => !shown.has(message))
        .map((note) => (
          <NoteCallout key={note.message} note={note} tag="p" />
        ))}
    </>
  );
}
