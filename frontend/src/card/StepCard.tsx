import { useLayoutEffect } from "preact/hooks";
import { currentStep, step, timeline } from "../state/store";
import { BackwardCard, SeedCard } from "./BackwardCard";
import { ForwardCard } from "./ForwardCard";
import { Terms } from "./Lines";
import { pointedCell } from "./pointing";
import "./card.css";

const CARDS = { forward: ForwardCard, seed: SeedCard, backward: BackwardCard };

/** What happens in the current step, in words, in symbols and in numbers. */
export function StepCard() {
  const current = currentStep.value;
  const node = timeline.value?.trace.nodes[current?.node ?? -1];
  useLayoutEffect(() => {
    pointedCell.value = null;
  }, [current]);
  if (!current || !node || !timeline.value) return null;
  const Card = CARDS[current.kind];
  return (
    <div class="step-card" data-kind={current.kind}>
      <Card step={current} node={node} timeline={timeline.value} at={step.value} />
      <Terms {...(current.rule ?? current.working)} />
    </div>
  );
}
