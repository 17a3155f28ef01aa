/** The controls in the drawing that open and shut its folds. */

import type { Picture } from "./picture";
import { canRedraw, setFold } from "./view";

/** The first node of the fold that was last opened or shut, until the view has gone there. */
let toggledAt: number | undefined;

const isShut = (control: Element) => control.classList.contains("fold");

export const foldAround = (target: EventTarget | null) =>
  canRedraw.peek() && target instanceof Element ? target.closest<SVGElement>("[data-key]") : null;

export const firstNodeOf = (control: SVGElement) => Number.parseInt(control.dataset.fold ?? "", 10);

export function toggleFold(control: SVGElement): void {
  toggledAt = firstNodeOf(control);
  setFold(control.dataset.key ?? "", isShut(control));
}

export function takeToggled(): number | undefined {
  const node = toggledAt;
  toggledAt = undefined;
  return node;
}

export function makeFoldsButtons(picture: Picture): void {
  if (!canRedraw.peek()) return;
  for (const control of picture.svg.querySelectorAll<SVGElement>("[data-key]")) {
    const name = control.querySelector("title")?.textContent ?? control.textContent.slice(2);
    // A button's children are not read out, and a shut fold's pictures must be.
    const button = isShut(control) ? (control.querySelector(".outline") as Element) : control;
    button.setAttribute("role", "button");
    button.setAttribute("tabindex", "0");
    button.setAttribute("aria-label", name);
    button.setAttribute("aria-expanded", String(!isShut(control)));
  }
}
