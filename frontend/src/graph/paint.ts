/** Paints a picture at a step, by the same rules as the server's drawing/moment.py. */

import type { Step } from "../api/types";
import type { Timeline } from "../state/timeline";
import { eraseCorrections, paintCorrection } from "./correction";
import { type Arrow, type Box, hasEdge, type Picture } from "./picture";
import { dualPart, oneLine, type Reading, reading, word, write } from "./readings";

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
      // The same picture may have been painted for a run with a fault.
      eraseCorrections(picture.svg);
      for (const box of picture.boxes) this.paintBox(box, at);
      for (const arrow of picture.arrows) this.paintArrow(arrow, at);
      return;
    }
    const changed = steps.slice(Math.min(from, at), Math.max(from, at) + 1);
    const boxes = changed.flatMap((step) => [step.node, step.target]);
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
    element.classList.toggle("pending", !timeline.hasValue(members[0] ?? shown, at));
    markCurrent(element, isLit ? step : undefined);

    const { value, shape = [] } = timeline.trace.nodes[shown] ?? {};
    const isKnown = timeline.hasValue(shown, at);
    writeRow(element, "value", (cells) =>
      isKnown ? reading(value, shape, cells) : word("not yet"),
    );
    writeRow(element, "grad", (cells) => (isKnown ? this.derivative(shown, at, cells) : word("")));
    if (this.correct) paintCorrection(box, timeline, this.correct, at);
  }

  private derivative(id: number, at: number, cellCount: number): Reading {
    const { nodes, output } = this.timeline.trace;
    const node = nodes[id];
    if (node && "tangent" in node) {
      return node.tangent === null ? word("none") : dualPart(node.tangent, node.shape, cellCount);
    }
    const { total, expected } = this.timeline.gradient(id, at);
    if (total !== undefined) return reading(total, node?.shape ?? [], cellCount);
    if (!node?.requires_grad || !("grad" in node)) return word("none");
    if (expected > 0) return word("not yet");
    // A run that failed part-way says nothing about what it would have reached.
    return word(output ? "not reached" : "unknown");
  }

  private paintArrow(arrow: Arrow, at: number): void {
    const { timeline } = this;
    const { element, edges } = arrow;
    const step = timeline.trace.steps[at];
    const sent = edges.flatMap(({ node, operand }) => timeline.edge(node, operand, at) ?? []);
    const isLit =
      step?.kind === "forward"
        ? edges.some((edge) => edge.node === step.node)
        : !!step && hasEdge(arrow, step.node, step.operand);
    element.classList.toggle("pending", !timeline.hasValue(edges[0]?.node ?? 0, at));
    element.classList.toggle("carried", sent.length > 0);
    markCurrent(element, isLit ? step : undefined);

    let label = "";
    if (sent[0]) {
      const shape = timeline.trace.nodes[sent[0].target ?? -1]?.shape ?? [];
      label = edges.length > 1 ? `${sent.length} sent` : oneLine(sent[0].contribution, shape);
    }
    write(element.querySelector("text") as Element, label);
  }
}

function markCurrent(element: Element, step: Step | undefined): void {
  element.classList.toggle("computing", step?.kind === "forward");
  element.classList.toggle("current", !!step && step.kind !== "forward");
}

function writeRow(box: Element, role: string, read: (cellCount: number) => Reading): void {
  const line = box.querySelector(`.${role} .line`);
  if (!line) return;
  const cells = box.querySelectorAll(`.${role} .cells text`);
  const shown = read(cells.length);
  line.classList.toggle("word", !!shown.isWord);
  write(line, shown.line);
  cells.forEach((cell, index) => {
    write(cell, shown.cells?.[index] ?? "");
  });
}
