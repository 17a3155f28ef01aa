import { render } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { wrongStep } from "../review/review";
import { StepRemark } from "../review/Summary";
import { allDigits, step, timeline } from "../state/store";
import type { Timeline } from "../state/timeline";
import { BackwardCard, SeedCard } from "./BackwardCard";
import { Footer } from "./Footer";
import { ForwardCard } from "./ForwardCard";
import { CardDensity, type Density, ROOMY, useFit } from "./fit";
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
  const card = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    pointedCell.value = null;
    // As in `useFit`: this lays the page out, so it waits for the step's other changes.
    queueMicrotask(() => card.current?.closest(".card-panel")?.scrollTo(0, 0));
  }, [run, at]);
  const density = useFit(card, [run, at, allDigits.value, wrongStep.value === at]);
  // Once this step is painted, the next is drawn out of sight, so that its formulas are ready.
  useEffect(() => {
    const offstage = document.createElement("div");
    render(cardAt(run, at + 1, ROOMY), offstage);
    render(null, offstage);
  }, [run, at]);
  return (
    <div
      ref={card}
      class="step-card"
      data-kind={run?.trace.steps[at]?.kind}
      data-tight={density.isTight}
      style={{ "--scale": density.scale }}
    >
      <CardDensity.Provider value={density}>{cardAt(run, at, density)}</CardDensity.Provider>
    </div>
  );
}

function cardAt(run: Timeline | null, at: number, density: Density) {
  const current = run?.trace.steps[at];
  const node = run?.trace.nodes[current?.node ?? -1];
  if (!run || !current || !node) return null;
  const [Card, props] = [CARDS[current.kind], { step: current, node, timeline: run, at, density }];
  const remark = (current.rule ?? current.working)?.remark;
  return (
    <>
      <Card {...props} />
      {remark && <p class="strip plain">{remark}</p>}
      <StepRemark at={at} />
      <Footer {...props} />
    </>
  );
}
