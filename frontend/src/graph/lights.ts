/** What other parts of the page light up in the picture. Each function returns its own undoing. */

import { litCells, litEdges, trace } from "../state/store";
import { indexOf } from "../ui/arrays";
import { type Box, hasEdge, noteUnder, type Picture } from "./picture";

function light(elements: Element[], name: string): () => void {
  for (const element of elements) element.classList.add(name);
  return () => {
    for (const element of elements) element.classList.remove(name);
  };
}

export function lightNode(picture: Picture, node: number | null, name: string): () => void {
  return light(
    picture.boxesOf(node).map((box) => box.element),
    name,
  );
}

/** In practice, the box whose gradient the student is to work out. */
export function markAsked(box: Box): () => void {
  // An operator's gradient goes under its wire, and what is under the operator is another node.
  const slot = box.element.matches(".operator") && box.element.querySelector(".grad .line");
  const note = noteUnder(box, "question", slot ? "?" : "gradient = ?");
  if (slot) for (const axis of "xy") note.setAttribute(axis, slot.getAttribute(axis) ?? "");
  const unlight = light([box.element], "asked");
  return () => {
    note.remove();
    unlight();
  };
}

export function lightEdges(picture: Picture): () => void {
  const nodes = trace.peek()?.nodes ?? [];
  const parts = litEdges.value.flatMap(({ node, operand }) => [
    ...picture.arrowsInto(node).filter((arrow) => hasEdge(arrow, node, operand)),
    ...picture.boxesOf(node),
    ...picture.boxesOf(nodes[node]?.inputs[operand]),
  ]);
  return light(
    parts.map((part) => part.element),
    "lit",
  );
}

export function lightCells(picture: Picture): () => void {
  const cells = litCells.value.flatMap(({ node, part, includes }) => {
    const shape = trace.peek()?.nodes[node]?.shape ?? [];
    const row = part === "value" ? "value" : "grad";
    const texts = picture.boxesOf(node)[0]?.element.querySelectorAll(`.${row} .cells text`) ?? [];
    return [...texts].filter((_, position) => includes(indexOf(position, shape)));
  });
  return light(cells, "lit");
}
