import type { Step } from "../api/types";
import { hasServer } from "../state/home";
import { NOTATIONS, notation } from "../state/notation";
import { mode } from "../state/store";
import { calledName } from "../ui/format";
import type { CardProps } from "./quantities";

const MOST_NAMED = 3;

/** The small print: what the rule saved, the formula's rarer words, and the choice of notation. */
export function Footer(card: CardProps) {
  const { isBrief } = card.density;
  const { kind, rule, working } = card.step;
  const terms = (rule ?? working)?.terms?.map(({ term, meaning }) => [
    <b>{term}</b>,
    ` ${meaning}. `,
  ]);
  return (
    <div class="small-print">
      <p>
        {mode.value !== "forward" && <Saved {...card} />}{" "}
        {terms && !isBrief && <span class="terms">{terms}</span>}
      </p>
      {terms && isBrief && (
        <>
          <button type="button" class="link" popovertarget="formula-words">
            Words
          </button>
          <p id="formula-words" class="terms panel" popover="auto">
            {terms}
          </p>
        </>
      )}
      {hasServer && (kind === "backward" || kind === "seed") && <NotationSwitch />}
    </div>
  );
}

function Saved({ step, node, timeline }: CardProps) {
  const { nodes } = timeline.trace;
  const isBackward = step.kind === "backward";
  const edges = isBackward ? [step] : timeline.edgesFrom(node.id);
  const listed = (ids: number[], ...more: string[]) => {
    const names = ids.map((id) => calledName(nodes[id]));
    const few =
      names.length > MOST_NAMED ? [...names.slice(0, 2), `${ids.length - 2} more`] : names;
    return new Intl.ListFormat("en-GB").format([...few, ...more]);
  };
  const read = [...new Set(edges.flatMap((edge: Step) => edge.reads ?? []))];
  const indices = edges.some((edge) => edge.reads_indices) ? ["its indices"] : [];
  const again = read.filter((id) => timeline.isRecomputed(id));
  const kept = read.filter((id) => !again.includes(id));
  const sentences = [];
  if (edges.length > 0 && read.length + indices.length === 0) {
    sentences.push(`${isBackward ? "This" : "Its"} rule needs nothing saved.`);
  } else if (kept.length + indices.length > 0) {
    const what = listed(kept, ...indices);
    sentences.push(isBackward ? `Saved for this rule: ${what}.` : `Saved for its rule: ${what}.`);
  }
  if (again.length > 0) {
    const when = isBackward ? "This rule reads" : "Its rule will read";
    sentences.push(`${when} ${listed(again)}, which the checkpoint computes again.`);
  }
  if (step.dropped) sentences.push(`The checkpoint now drops ${listed(step.dropped)}.`);
  return <span class="saved">{sentences.join(" ")}</span>;
}

function NotationSwitch() {
  return (
    <fieldset class="notation extra" aria-label="Notation">
      {NOTATIONS.map(({ id, sample, words }) => (
        <button
          key={id}
          type="button"
          title={words}
          aria-pressed={notation.value === id}
          onClick={() => (notation.value = id)}
        >
          {sample}
        </button>
      ))}
    </fieldset>
  );
}
