/** Opening and shutting folds. Each is named by its range of nodes, such as "40-59". */

import { openGroups } from "../state/store";
import type { Picture } from "./picture";

/** While the slider is being dragged, the server is not asked about every fold on the way. */
const SETTLE_MS = 120;

let followed: string | undefined;
let timer: number | undefined;

export const endsOf = (range: number | string) => String(range).split("-").map(Number);

/** Opens a shut fold. Shuts an open one, and those inside it. */
export function toggleFold(control: SVGElement): void {
  const range = control.dataset.fold ?? "";
  const [first = 0, last = 0] = endsOf(range);
  const isInside = (entry: number | string) => endsOf(entry).every((n) => first <= n && n <= last);
  openGroups.value = isShut(control)
    ? [...openGroups.peek(), range]
    : openGroups.peek().filter((entry) => !isInside(entry));
}

/** Opens the folds around a node, and lets those that the last such call opened shut again. */
export function openAround(node: number, picture: Picture): void {
  clearTimeout(timer);
  const range = `${node}-${node}`;
  const element = picture.boxesOf(node)[0]?.element;
  if (!element || !isShut(element) || openGroups.peek().includes(range)) return;
  timer = setTimeout(() => {
    openGroups.value = [...openGroups.peek().filter((entry) => entry !== followed), range];
    followed = range;
  }, SETTLE_MS);
}

export function makeFoldsButtons(picture: Picture): void {
  for (const control of picture.svg.querySelectorAll<SVGElement>("[data-fold]")) {
    const name = control.querySelector("title")?.textContent ?? control.textContent.slice(2);
    control.setAttribute("role", "button");
    control.setAttribute("tabindex", "0");
    control.setAttribute("aria-label", name);
    control.setAttribute("aria-expanded", String(!isShut(control)));
  }
}

const isShut = (control: Element) => control.classList.contains("fold");
