import { canRerun, fileName, fileState, home } from "../state/home";
import { options, program } from "../state/store";
import { Differentiate } from "./Differentiate";
import { Direction } from "./Direction";
import { Editor } from "./Editor";
import { FaultReport } from "./FaultReport";
import { Notes, Printed, ProgramError, WouldRaise } from "./Messages";

const STATES = {
  running: "Running…",
  ran: "Save the file to run it again",
  gone: "The command has ended",
};

/** For a file or a saved walk: the text and what came of it, with nothing that would edit it. */
export function FilePanel() {
  const { fault, mode } = options.value;
  return (
    <section class="program-panel file-panel" aria-label="Program">
      <div>
        <div class="program-heading">
          <h2>{fileName.value || (program.value ? "Program" : "A traced function")}</h2>
          {home === "opened" && (
            <p class="muted" role="status">
              {STATES[fileState.value]}
            </p>
          )}
        </div>
        {program.value && <Editor />}
      </div>
      <ProgramError />
      <WouldRaise />
      <Differentiate />
      {canRerun.value && <FaultReport />}
      {canRerun.value && mode === "forward" && <Direction />}
      {!canRerun.value && fault && (
        <p class="callout">This walk was saved with a deliberate bug in its backward pass.</p>
      )}
      <Notes />
      <div class="extra">
        <Printed />
      </div>
    </section>
  );
}
