/** The strip over the drawing: where the step is among the folds, the legend, and the controls. */

import { computed, signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { currentStep, selectedNode, trace } from "../state/store";
import { view } from "../state/view";
import { groupsAround } from "../transport/moves";
import { shownPicture } from "./shown";
import { canRedraw, chosenStyle, setFold } from "./view";

const MOST_HIDDEN_GROUPS = 2;
/** More than these would leave no room for their titles. The innermost are kept. */
const [MOST_AROUND, MOST_ELSEWHERE] = [4, 2];

/** In the presentation view, the graph and the transport can have the screen to themselves. */
export const graphAlone = signal(false);

export function Bar({ children }: { children: ComponentChildren }) {
  return (
    <div class="graph-bar">
      {canRedraw.value && <Folds />}
      <Legend />
      {canRedraw.value && <StyleSwitch />}
      {view === "present" && (
        <button
          type="button"
          aria-pressed={graphAlone.value}
          onClick={() => (graphAlone.value = !graphAlone.value)}
        >
          Graph alone
        </button>
      )}
      {children}
    </div>
  );
}

/** As text, so that a step that stays within the same folds renders nothing. */
const foldsHere = computed(() => {
  const node = selectedNode.value ?? currentStep.value?.node ?? -1;
  const all = shownPicture.value?.about.folds ?? [];
  const around = all.filter(({ first, last }) => first <= node && node <= last);
  const elsewhere = all.filter((fold) => fold.open && fold.chosen && !around.includes(fold));
  const shut = around.find(({ open }) => !open);
  const hidden = groupsAround(node)
    .filter(
      ({ first, last }) => shut && first >= shut.first && last - first < shut.last - shut.first,
    )
    // A round that only calls a function is one fold.
    .filter(
      (group, at, list) => group.first !== list[at - 1]?.first || group.last !== list[at - 1]?.last,
    )
    .filter(({ first, last }) => last > first && trace.value?.nodes[last]?.inputs.length)
    .slice(-MOST_HIDDEN_GROUPS)
    .map(({ label, first, last }) => ({
      key: `${first}-${last}`,
      title: label,
      first,
      open: false,
    }));
  return JSON.stringify([
    ...[...around, ...hidden].slice(-MOST_AROUND),
    ...elsewhere.slice(-MOST_ELSEWHERE),
  ]);
});

/** The folds around the step or the selected node, and those that were opened by hand. */
function Folds() {
  const folds: { key: string; title: string; first: number; open: boolean }[] = JSON.parse(
    foldsHere.value,
  );
  return (
    <fieldset class="graph-folds" aria-label="Folds">
      {folds.map(({ key, title, first, open }) => (
        <button
          key={`${first} ${title}`}
          type="button"
          title={`${open ? "Shut" : "Open"} ${title}`}
          aria-expanded={open}
          onClick={() => setFold(key, !open)}
        >
          {title}
        </button>
      ))}
    </fieldset>
  );
}

function Legend() {
  const has = (selector: string) => Boolean(shownPicture.value?.svg.querySelector(selector));
  const [squares, heat] = [has(".hinton"), has(".heat")];
  return (
    <p class="graph-legend">
      {(squares || heat) && [
        <span key="positive">
          <i class="positive" /> positive
        </span>,
        <span key="negative">
          {squares && <i class="hollow" />}
          {heat && <i class="grey" />} negative
        </span>,
        <span key="zero">empty is 0</span>,
      ]}
      {has(".saved") && (
        <span title="The backward pass needs this value, so it is kept">
          <i class="diamond" /> saved
        </span>
      )}
    </p>
  );
}

function StyleSwitch() {
  const picture = shownPicture.value;
  if (!picture || (picture.about.boxesFit && chosenStyle.value === "auto")) return null;
  const style = picture.svg.matches(".circuit") ? "circuit" : "boxes";
  // Going back to the circuit lets the next small program have boxes again.
  const circuit = picture.about.boxesFit ? "circuit" : "auto";
  const button = (name: "circuit" | "boxes", title: string) => (
    <button
      type="button"
      aria-pressed={style === name}
      onClick={() => (chosenStyle.value = name === "boxes" ? name : circuit)}
    >
      {title}
    </button>
  );
  return (
    <fieldset class="graph-style extra" aria-label="Style">
      {button("circuit", "Circuit")}
      {button("boxes", "Boxes")}
    </fieldset>
  );
}
