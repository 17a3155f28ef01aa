/** Paints a picture at a step, by the same rules as the server's drawing/moment.py. */

import type { Step } from "../api/types";
import { receiverOf, type Timeline } from "../state/timeline";
import { contributionOf, derivativeAt, valueAt } from "../tape/numbers";
import { asReal } from "../ui/arrays";
import { eraseCorrection, paintCorrection } from "./correction";
import { type Arrow, type Box, hasEdge, type Picture } from "./picture";
import { fillSlot, oneLine, roomOf, type Shown, write } from "./readings";

export class Painter {
  private at: number | undefined;

  /** `correct` is the run without its fault, if one is on. */
  constructor(
    private readonly picture: Picture,
    private readonly timeline: Timeline,
    private readonly correct: Timeline | null,
  ) {}

  /** Touches only the boxes and arrows that differ from the step painted before. */
  paint(at: number): void {
    const from = this.at;
    this.at = at;
    const { picture, timeline } = this;
    const { steps } = timeline.trace;
    if (from === undefined) {
      for (const box of picture.boxes) this.paintBox(box, at);
      for (const arrow of picture.arrows) this.paintArrow(arrow, at);
      return;
    }
    const changed = steps.slice(Math.min(from, at), Math.max(from, at) + 1);
    const boxes = changed.flatMap((step) => [step.node, step.target, ...(step.dropped ?? [])]);
    for (const box of new Set([...new Set(boxes)].flatMap((node) => picture.boxesOf(node)))) {
      this.paintBox(box, at);
    }
    for (const arrow of new Set(changed.flatMap((step) => picture.arrowsInto(step.node)))) {
      this.paintArrow(arrow, at);
    }
  }

  private paintBox(box: Box, at: number): void {
    const { timeline } = this;
    const { element, members, shown } = box;
    const step = timeline.trace.steps[at];
    const isLit = !!step && (members.includes(step.node) || members.includes(step.target ?? -1));
    const { received } = timeline.gradient(shown, at);
    element.classList.toggle("pending", Math.min(members[0] ?? shown, shown) > at);
    element.classList.toggle("reached", received > 0);
    markCurrent(element, isLit ? step : undefined);
    element.classList.toggle("receiving", !!step && receiverOf(step) === shown);

    const pictures = this.picture.about.pictures?.[shown];
    const pictured = (numbers: Shown, index: number) =>
      typeof numbers === "string" ? numbers : { ...numbers, picture: pictures?.[index] };
    const derivative = shown > at ? "" : derivativeAt(timeline, shown, at);
    fillSlot(element.querySelector(".value"), pictured(valueAt(timeline, shown, at), 0));
    fillSlot(element.querySelector(".grad"), pictured(derivative, received || 1));
    // The same picture may have been painted for a run with a fault.
    eraseCorrection(box);
    if (this.correct) paintCorrection(box, timeline, this.correct, at);
  }

  private paintArrow(arrow: Arrow, at: number): void {
    const { timeline } = this;
    const { element, edges } = arrow;
    const step = timeline.trace.steps[at];
    const sent = edges.flatMap(({ node, operand }) => timeline.edge(node, operand, at) ?? []);
    const isLit =
      step && receiverOf(step) === undefined
        ? edges.some((edge) => edge.node === step.node)
        : !!step && hasEdge(arrow, step.node, step.operand);
    element.classList.toggle("pending", (edges[0]?.node ?? 0) > at);
    element.classList.toggle("carried", sent.length > 0);
    markCurrent(element, isLit ? step : undefined);
    const label = element.querySelector("text");
    if (label) write(label, oneLine(this.sent(arrow, sent), roomOf(element).inline));
  }

  /** What has gone back along an arrow: a sum if that is of plain numbers for one node. */
  private sent({ edges }: Arrow, steps: Step[]): Shown {
    const { nodes } = this.timeline.trace;
    const parts = steps.map((step) => contributionOf(this.timeline, step));
    if (edges.length === 1 || parts.length === 0) return parts[0] ?? "";
    const targets = new Set(edges.map(({ node, operand }) => nodes[node]?.inputs[operand]));
    if (targets.size > 1 || parts.some(({ numbers }) => typeof numbers === "object")) {
      return `${parts.length} sent`;
    }
    const sum = parts.reduce((total, { numbers }) => total + Number(numbers), 0);
    return { numbers: asReal(sum), shape: [] };
  }
}

function markCurrent(element: Element, step: Step | undefined): void {
  const isBackward = !!step && receiverOf(step) !== undefined;
  element.classList.toggle("computing", !!step && !isBackward);
  element.classList.toggle("current", isBackward);
}
