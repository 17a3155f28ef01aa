/** Keeps the picture in the page in step with the store. */

import { computed, effect } from "@preact/signals";
import { nextQuestion } from "../practice/questions";
import {
  correctTrace,
  currentStep,
  litEdges,
  pointedNode,
  practising,
  selectedNode,
  step,
  timeline,
  trace,
} from "../state/store";
import { Timeline } from "../state/timeline";
import type { Camera } from "./camera";
import { makeFoldsButtons, takeToggled } from "./folds";
import { lightCells, lightEdges, lightNode, markAsked } from "./lights";
import { Painter } from "./paint";
import type { Box, Picture, Rect } from "./picture";
import { keepDrawn, shownPicture } from "./shown";

const MOST_OPERANDS_SHOWN = 3;

const painter = computed(() => {
  const [picture, run, correct] = [shownPicture.value, timeline.value, correctTrace.value];
  if (!picture || !run) return null;
  return new Painter(picture, run, correct && new Timeline(correct));
});

const askedNode = computed(() => (practising.value ? nextQuestion.value?.node.id : undefined));

/** Changes when the student steps, but not when the same step arrives in a new trace. */
const stepKey = computed(() => currentStep.value && `${step.value} ${currentStep.value.node}`);

/** The current step's boxes, the one that it changes first. Of copies, the one at its arrow. */
export function stepRects(picture: Picture): Rect[] {
  const current = currentStep.peek();
  const [own] = picture.boxesOf(current?.node);
  if (!current || !own) return [];
  const distance = ({ rect }: Box) =>
    Math.hypot(rect.x - own.rect.x, rect.y - own.rect.y) + (rect.x > own.rect.x ? 1e9 : 0);
  const nearest = (node: number | undefined) =>
    picture
      .boxesOf(node)
      .toSorted((a, b) => distance(a) - distance(b))
      .slice(0, 1)
      .map(({ rect }) => rect);
  if (current.target !== undefined) return [...nearest(current.target), own.rect];
  const operands = trace.peek()?.nodes[current.node]?.inputs.slice(0, MOST_OPERANDS_SHOWN) ?? [];
  return [own.rect, ...operands.flatMap(nearest)];
}

/** Returns the function that stops it. */
export function followStore(sheet: HTMLElement, camera: Camera): () => void {
  const onPicture = (run: (picture: Picture) => undefined | (() => void)) =>
    effect(() => (shownPicture.value ? run(shownPicture.value) : undefined));

  const stops = [
    keepDrawn(),
    // Painted before it is shown, since it arrives with the finished pass's numbers.
    effect(() => painter.value?.paint(step.value)),
    onPicture((picture) => {
      makeFoldsButtons(picture);
      sheet.replaceChildren(picture.svg);
      const toggled = takeToggled();
      const isResized = camera.frame(picture, toggled !== undefined);
      // A fold that was clicked stays in view.
      const [clicked] = picture.boxesOf(toggled);
      if (isResized) camera.reveal(clicked ? [clicked.rect] : stepRects(picture), false);
      return () => sheet.replaceChildren();
    }),
    effect(() => {
      const picture = shownPicture.peek();
      if (!stepKey.value || !picture) return;
      camera.reveal(stepRects(picture), true);
      camera.edges?.tidySoon();
    }),
    effect(() => {
      const boxes = litEdges.value.flatMap(
        ({ node }) => shownPicture.peek()?.boxesOf(node)[0] ?? [],
      );
      camera.reveal(
        boxes.map(({ rect }) => rect),
        true,
      );
    }),
    effect(() => {
      const [box] = shownPicture.peek()?.boxesOf(selectedNode.value) ?? [];
      if (selectedNode.value !== null && box) camera.reveal([box.rect], true);
    }),
    onPicture((picture) => lightNode(picture, pointedNode.value, "pointed")),
    onPicture((picture) => lightNode(picture, selectedNode.value, "selected")),
    onPicture((picture) => {
      const [box] = picture.boxesOf(askedNode.value);
      if (box) camera.reveal([box.rect], true);
      return box && markAsked(box);
    }),
    onPicture(lightEdges),
    onPicture(lightCells),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
