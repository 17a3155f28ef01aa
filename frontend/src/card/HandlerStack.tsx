import { computed } from "@preact/signals";
import type { Step } from "../api/types";
import { currentStep, goTo, step, trace } from "../state/store";
import { calledName, count } from "../ui/format";
import "./card.css";

const MOST_SHOWN = 8;

/** The step on which each handler is suspended, from the bottom of the stack to its top. */
const suspensions = computed(() => {
  const found: number[] = [];
  trace.value?.steps.forEach(({ kind, suspended = 0 }, index) => {
    if (kind === "forward" && suspended > found.length) found.push(index);
  });
  return found;
});

/** Effects mode: the handlers that wait for the rest of the program, the newest on top. */
export function HandlerStack() {
  const current = currentStep.value;
  if (!current || !trace.value) return null;
  const { nodes, steps } = trace.value;
  const isOver = current.kind === "backward" && step.value === steps.length - 1;
  const depth = isOver ? 0 : (current.suspended ?? 0);
  const hidden = Math.max(0, depth - MOST_SHOWN);
  const isUnwinding = current.kind === "backward";

  function stateOf(node: number): string {
    if (node !== current?.node || current.kind === "seed") return "waiting";
    if (!isUnwinding) return "resumes the program";
    return `adds to ${calledName(nodes[current.target ?? -1])}`;
  }

  const frames = suspensions.value.slice(hidden, depth).map((index) => {
    const node = nodes[steps[index]?.node ?? -1];
    if (!node) return null;
    const state = stateOf(node.id);
    const activity = isUnwinding ? "unwinding" : "growing";
    return (
      <li key={node.id}>
        <button
          type="button"
          class={state === "waiting" ? "frame" : `frame ${activity}`}
          onClick={() => goTo(index)}
        >
          <span>
            <b>{calledName(node)}</b>
            {!node.called && ` = ${definitionOf(steps[index]) ?? node.label}`}
          </span>
          <span class="muted">{state}</span>
        </button>
      </li>
    );
  });
  return (
    <div class="handler-stack">
      <h2>Handlers: {depth.toLocaleString("en")} suspended</h2>
      <p class="muted">{isOver ? RETURNED : depth === 0 ? EMPTY : ABOUT[current.kind]}</p>
      <ol aria-label="Suspended handlers, newest first">{frames.reverse()}</ol>
      {hidden > 0 && <p class="muted">and {count(hidden, "more handler")} below</p>}
    </div>
  );
}

const definitionOf = (forward: Step | undefined) => forward?.working?.formula.text;

const RETURNED = "The last handler has added to its inputs' gradients, and all have returned.";
const EMPTY = "None yet. Each operation will suspend the program and call a handler.";
const ABOUT = {
  forward: "Each handler computes a value, resumes the rest of the program, and waits for it.",
  seed: "The program has returned. Now the handlers wake, the newest first.",
  backward: "The rest has returned, so the top handler adds to its inputs' gradients and returns.",
  recompute: "The top handler needs values that a checkpoint dropped, so they are computed again.",
};
