import type { Mode } from "../api/types";
import { togglePractice } from "../practice/questions";
import { canRerun, hasServer, readOnly } from "../state/home";
import { options, practising, setOptions } from "../state/store";
import { showingMore, view } from "../state/view";
import { BreakMenu } from "./BreakMenu";
import { CourseMenu } from "./CourseMenu";
import { ExportMenu } from "./ExportMenu";
import { Notice } from "./Notice";
import { openFullPage, ShareMenu } from "./ShareMenu";
import "./header.css";

const MODES: [Mode, string, string][] = [
  ["reverse", "Reverse", "Record a tape, then walk it backward"],
  ["forward", "Forward", "Carry a derivative along with each value, as a dual number"],
  ["effects", "Effects", "Reverse mode with no tape: handlers wait, then unwind"],
];

function chooseMode(mode: Mode): void {
  const forward = mode === "forward";
  // Faults and practice are about the backward pass, and a direction is only for the forward one.
  setOptions({
    mode: mode === "reverse" ? undefined : mode,
    ...(forward ? { fault: undefined, seed: undefined } : { tangents: undefined }),
  });
  if (forward) practising.value = false;
}

export function Header() {
  return (
    <header>
      <h1>Tapewalk</h1>
      {readOnly ? null : view === "embed" ? (
        <button type="button" class="link" onClick={openFullPage}>
          Open in a new tab
        </button>
      ) : (
        <CourseMenu />
      )}
      <button
        type="button"
        class="more-button"
        aria-expanded={showingMore.value}
        onClick={() => (showingMore.value = !showingMore.value)}
      >
        {showingMore.value ? "Less" : "More"}
      </button>
      {canRerun.value && <Modes />}
      <Notice />
      <div class="tools extra">
        {!readOnly && (
          <button type="button" aria-pressed={practising.value} onClick={togglePractice}>
            Practice
          </button>
        )}
        {canRerun.value && <BreakMenu />}
        {hasServer && <ExportMenu />}
        {!readOnly && <ShareMenu />}
      </div>
    </header>
  );
}

function Modes() {
  return (
    <fieldset class="modes extra" aria-label="Method">
      {MODES.map(([mode, title, meaning]) => (
        <button
          key={mode}
          type="button"
          title={meaning}
          aria-pressed={(options.value.mode ?? "reverse") === mode}
          onClick={() => chooseMode(mode)}
        >
          {title}
        </button>
      ))}
    </fieldset>
  );
}
