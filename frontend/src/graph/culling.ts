/** Hides the parts of a wide picture that are far out of view, since a step repaints all others. */

import type { Picture } from "./picture";

/** Longer than a glide. */
const PAUSE_MS = 250;

export class Culling {
  private shown = { from: 0, to: -1 };
  private timer: number | undefined;

  constructor(private readonly picture: Picture) {}

  /** The view now spans these x. What was ready beside it serves until it has come to rest. */
  follow(from: number, to: number): void {
    clearTimeout(this.timer);
    const width = to - from;
    const show = () => this.show(from - width, to + width);
    if (from < this.shown.from || to > this.shown.to) show();
    else this.timer = setTimeout(show, PAUSE_MS);
  }

  private show(from: number, to: number): void {
    this.shown = { from, to };
    for (const { element, rect } of [...this.picture.boxes, ...this.picture.arrows]) {
      // A fold is a button, and stays in the keyboard's reach.
      const isFar = (rect.x > to || rect.x + rect.width < from) && !element.dataset.fold;
      element.toggleAttribute("data-far", isFar);
    }
  }
}
