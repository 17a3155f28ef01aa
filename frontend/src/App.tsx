import { computed } from "@preact/signals";
import { HandlerStack } from "./card/HandlerStack";
import { StepCard } from "./card/StepCard";
import { graphAlone } from "./graph/Bar";
import { Graph } from "./graph/Graph";
import { isRedrawing, redrawFailed } from "./graph/shown";
import { Header } from "./header/Header";
import { Practice } from "./practice/Practice";
import { FilePanel } from "./program/FilePanel";
import { ProgramPanel } from "./program/ProgramPanel";
import { withoutNumbers } from "./state/edits";
import { fileState, home, readOnly } from "./state/home";
import { settled } from "./state/runner";
import { error, mode, practising, program, stale, tab, trace, tracedText } from "./state/store";
import { showingMore } from "./state/view";
import { Tabs } from "./tabs/Tabs";
import { NodeDetail } from "./tape/NodeDetail";
import { Announcer } from "./transport/Announcer";
import { Transport } from "./transport/Transport";
import { Splitter } from "./ui/Splitter";
import "./styles/layout.css";

const LONG_LINE = 42;
/** Numbers do not count, so that a slider never moves the panels. */
const hasLongLines = computed(() =>
  withoutNumbers(tracedText.value)
    .split("\n")
    .some((line) => line.length > LONG_LINE),
);

/** Anything of class `extra` is left out on a phone and in the embed and presentation views. */
export function App() {
  return (
    <div class="app" data-more={showingMore.value} data-alone={graphAlone.value}>
      <Header />
      <main data-long-lines={hasLongLines.value} data-no-text={home === "file" && !program.value}>
        {readOnly ? <FilePanel /> : <ProgramPanel />}
        <Splitter after="program" />
        <div
          class="stage"
          data-stale={stale.value}
          data-settled={settled.value && !isRedrawing.value}
          data-tab={practising.value ? "tape" : tab.value}
        >
          <div class="drawing-row">
            <section class="panel graph-panel" aria-label="Graph">
              <Graph />
              <GraphStatus />
            </section>
            {mode.value === "effects" && (
              <section class="panel beside-graph handlers" aria-label="Handlers" tabIndex={0}>
                <HandlerStack />
              </section>
            )}
            <NodeDetail />
          </div>
          <Splitter after="graph" />
          <Transport />
          <section class="panel card-panel" aria-label="Step" tabIndex={0}>
            {practising.value ? <Practice /> : <StepCard />}
          </section>
          <Tabs />
        </div>
        <Announcer />
      </main>
    </div>
  );
}

function GraphStatus() {
  if (!settled.value || fileState.value === "running")
    return <p class="graph-status running">Running…</p>;
  if (isRedrawing.value) return <p class="graph-status running">Drawing…</p>;
  if (redrawFailed.value) return <p class="graph-status">The graph could not be drawn again</p>;
  if (!error.value || !trace.value) return null;
  const text = stale.value ? "The last program that ran" : "As far as it got before the error";
  return <p class="graph-status">{text}</p>;
}
