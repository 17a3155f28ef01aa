import { render } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { step, timeline } from "../state/store";
import type { Timeline } from "../state/timeline";
import { BackwardCard, SeedCard } from "./BackwardCard";
import { ForwardCard } from "./ForwardCard";
import { Terms } from "./Lines";
import { pointedCell } from "./pointing";
import "./card.css";

const CARDS = {
  forward: ForwardCard,
  seed: SeedCard,
  backward: BackwardCard,
  recompute: ForwardCard,
};

/** What happens in the current step, in words, in symbols and in numbers. */
export function StepCard() {
  const [run, at] = [timeline.value, step.value];
  useLayoutEffect(() => {
    pointedCell.value = null;
  }, [run, at]);
  // Once this step is painted, the next is drawn out of sight, so that its formulas are ready.
  useEffect(() => {
    const offstage = document.createElement("div");
    render(cardAt(run, at + 1), offstage);
    render(null, offstage);
  }, [run, at]);
  return cardAt(run, at);
}

function cardAt(run: Timeline | null, at: number) {
  const current = run?.trace.steps[at];
  const node = run?.trace.nodes[current?.node ?? -1];
  if (!run || !current || !node) return null;
  const Card = CARDS[current.kind];
  return (
    <div class="step-card" data-kind={current.kind}>
      <Card step={current} node={node} timeline={run} at={at} />
      <Terms {...(current.rule ?? current.working)} />
    </div>
  );
}
