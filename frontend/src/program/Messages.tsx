import type { ApiError } from "../api/client";
import type { Note } from "../api/types";
import { FIRST_PASS } from "../session/passes";
import { spanToRange } from "../state/edits";
import { hasServer, readOnly } from "../state/home";
import { restError } from "../state/rest";
import {
  error,
  failedText,
  options,
  program,
  selectedNode,
  setOptions,
  stale,
  trace,
  wouldRaise,
} from "../state/store";
import { showTab } from "../state/view";
import { ErrorMessage } from "../ui/ErrorMessage";
import { formatBrief } from "../ui/format";
import { NoteCallout } from "../ui/NoteCallout";

export function ProgramError() {
  const failure = error.value;
  if (!failure) return null;
  if (readOnly) return <ErrorMessage error={failure} />;
  const lines = failure.code === "missing_input" ? failure.names.map((name) => `${name} = 1`) : [];
  return (
    <ErrorMessage error={failure} hint={failure.mend ? null : failure.hint}>
      <Mend {...failure} />
      {lines.length > 0 && (
        <button type="button" onClick={() => (program.value = withLines(program.value, lines))}>
          Add <code>{lines.join("; ")}</code>
        </button>
      )}
      {failure.code === "missing_rule" && options.value.rules && (
        <button type="button" onClick={() => setOptions({ rules: undefined })}>
          Load all the rules
        </button>
      )}
      {failure.code === "bad_request" && (
        <button type="button" onClick={() => (options.value = resetOptions())}>
          Reset the options
        </button>
      )}
    </ErrorMessage>
  );
}

const resetOptions = () => (options.value.backward_pass ? FIRST_PASS : {});

function Mend({ mend, span }: Pick<ApiError, "mend" | "span">) {
  if (!mend || !span) return null;
  function write() {
    const text = program.value;
    if (!span || text !== failedText.value) return;
    const { from, to } = spanToRange(text)(span);
    program.value = text.slice(0, from) + mend + text.slice(to);
  }
  return (
    <button type="button" onClick={write}>
      Did you mean <code>{mend}</code>?
    </button>
  );
}

/** Adds lines at the top, in the manner of the first: inside a Markdown fence, after a prompt. */
function withLines(text: string, lines: string[]): string {
  const [, fence = "", margin = ""] =
    /^(\s*```.*\n)?(?:[ \t]*\n)*([ \t]*(?:>>> )?)/.exec(text) ?? [];
  return fence + lines.map((line) => `${margin}${line}\n`).join("") + text.slice(fence.length);
}

/** Options that came with a link or a lesson and have no control of their own. */
export function Settings() {
  const { seed, inputs = {} } = options.value;
  const given = Object.entries(inputs ?? {}).map(
    ([name, value]) => `${name} = ${formatBrief(value)}`,
  );
  const settings = [
    { field: "seed", text: seed != null && `The output is seeded with ${formatBrief(seed)}.` },
    {
      field: "inputs",
      text:
        given.length > 0 &&
        `Run with ${given.join(", ")}, in place of what the text says. Each value goes when its line changes.`,
    },
  ].filter(({ text }) => text);
  return (
    <>
      {settings.map(({ field, text }) => (
        <p key={field} class="callout">
          {text}{" "}
          <button type="button" class="link" onClick={() => setOptions({ [field]: undefined })}>
            Clear
          </button>
        </p>
      ))}
    </>
  );
}

export function WouldRaise() {
  return (
    <>
      {wouldRaise.value.map((note) => (
        <ErrorMessage key={note.message} error={note} />
      ))}
    </>
  );
}

const SHOWN_ELSEWHERE = ["fault_harmless", "would_raise"];

export function Notes() {
  const notes = trace.value?.notes?.filter(({ code }) => !SHOWN_ELSEWHERE.includes(code)) ?? [];
  if (notes.length === 0 || stale.value) return null;
  return (
    <div>
      <h2>Notes</h2>
      <ul class="notes stack">
        {notes.map((note) => (
          <NoteCallout
            key={`${note.code}${note.node}${note.message}`}
            note={inWords(note)}
            tag="li"
          >
            <NoteLinks {...note} />
          </NoteCallout>
        ))}
      </ul>
    </div>
  );
}

/** A button stands in for the sentence that names the API's field. */
const SEND_A_PASS = /For those, send `backward_pass.*/;
const inWords = (note: Note) => ({ ...note, message: note.message.replace(SEND_A_PASS, "") });

function NoteLinks({ code, node, message }: Note) {
  return (
    <>
      {hasServer && SEND_A_PASS.test(message) && (
        <button type="button" class="link" onClick={() => setOptions(FIRST_PASS)}>
          Differentiate the loss
        </button>
      )}
      {node !== undefined && (
        <button type="button" class="link" onClick={() => (selectedNode.value = node)}>
          Show {trace.value?.nodes[node]?.name}
        </button>
      )}{" "}
      {hasServer && (code === "vanishing" || code === "exploding") && (
        <button type="button" class="link" onClick={() => showTab("sizes")}>
          Plot the sizes
        </button>
      )}
    </>
  );
}

export function Printed() {
  const { printed, unfinished } = trace.value ?? {};
  if (!(printed || unfinished) || stale.value) return null;
  return (
    <div>
      <h2>Printed</h2>
      {printed && (
        <pre class="callout printed" tabIndex={0}>
          {printed}
        </pre>
      )}
      {unfinished && (
        <p class="muted" role="status">
          {restError.value
            ? `The rest of the program did not run. ${restError.value.message}`
            : "The rest of the program is still running…"}
        </p>
      )}
    </div>
  );
}
