import { HandlerStack } from "./card/HandlerStack";
import { StepCard } from "./card/StepCard";
import { Graph } from "./graph/Graph";
import { Header } from "./header/Header";
import { Practice } from "./practice/Practice";
import { ProgramPanel } from "./program/ProgramPanel";
import { notice } from "./state/notice";
import { settled } from "./state/runner";
import { mode, practising, stale, tab } from "./state/store";
import { showingMore } from "./state/view";
import { Tabs } from "./tabs/Tabs";
import { NodeDetail } from "./tape/NodeDetail";
import { Announcer } from "./transport/Announcer";
import { Transport } from "./transport/Transport";
import "./styles/layout.css";

/** Anything of class `extra` is left out on a phone and in the embed and presentation views. */
export function App() {
  return (
    <div class="app" data-more={showingMore.value}>
      <Header />
      <Notice />
      <main>
        <ProgramPanel />
        <div
          class="stage"
          data-stale={stale.value}
          data-settled={settled.value}
          data-tab={practising.value ? "tape" : tab.value}
        >
          <div class="drawing-row">
            <section class="panel graph-panel" aria-label="Graph">
              <Graph />
              <Waiting />
            </section>
            {mode.value === "effects" && (
              <section class="panel beside-graph" aria-label="Handlers" tabIndex={0}>
                <HandlerStack />
              </section>
            )}
            <NodeDetail />
          </div>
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

function Waiting() {
  if (!settled.value) return <p class="graph-status running">Running…</p>;
  return stale.value ? <p class="graph-status">Not the program as it is now</p> : null;
}

function Notice() {
  const { text, undo } = notice.value ?? {};
  return (
    <div role="status">
      {text && (
        <div class="notice row">
          <span>{text}</span>
          {undo && (
            <button type="button" onClick={undo}>
              Undo
            </button>
          )}
          <button type="button" aria-label="Dismiss" onClick={() => (notice.value = null)}>
            ×
          </button>
        </div>
      )}
    </div>
  );
}
