/** What happens at the edges of the view, when a picture is larger than it. */

import type { Picture } from "./picture";

/** Longer than a glide. */
const PAUSE_MS = 250;
const TITLE_INSET = 9;

export class Edges {
  private view = { from: 0, to: 0 };
  private shown = { from: 0, to: -1 };
  private timer: number | undefined;
  private trimmed: Element[] = [];

  constructor(
    private readonly picture: Picture,
    private readonly viewport: HTMLElement,
  ) {}

  /** The view now spans these x. What was ready beside it serves until it has come to rest. */
  follow(from: number, to: number): void {
    this.view = { from, to };
    if (from < this.shown.from || to > this.shown.to) this.cull();
    this.keepTitlesInView();
    this.tidySoon();
  }

  /** After a move, or a step that may have written a longer number. */
  tidySoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.cull();
      this.trim();
    }, PAUSE_MS);
  }

  /** Hides what is far out of view, since a step repaints all the rest. */
  private cull(): void {
    const width = this.view.to - this.view.from;
    const [from, to] = [this.view.from - width, this.view.to + width];
    this.shown = { from, to };
    for (const { element, rect } of [...this.picture.boxes, ...this.picture.arrows]) {
      // A fold is a button, and stays in the keyboard's reach.
      const isFar = (rect.x > to || rect.x + rect.width < from) && !element.dataset.fold;
      element.toggleAttribute("data-far", isFar);
    }
  }

  /** Hides each number that the edge cuts: the end of −0.125 would be read as 125. */
  private trim(): void {
    const { left, right } = this.viewport.getBoundingClientRect();
    const crosses = (from: number, to: number, ...edges: number[]) =>
      edges.some((edge) => from < edge && edge < to);
    const cut = [...this.picture.boxes, ...this.picture.arrows]
      .filter(({ rect }) => crosses(rect.x, rect.x + rect.width, this.view.from, this.view.to))
      .flatMap(({ element }) => [...element.querySelectorAll("text")])
      .filter((text) => {
        const box = text.getBoundingClientRect();
        return /\d/.test(text.textContent) && crosses(box.left, box.right, left, right);
      });
    for (const text of this.trimmed)
      text.toggleAttribute(
        "data-cut",
        cut.some((t) => t === text),
      );
    for (const text of cut) text.toggleAttribute("data-cut", true);
    this.trimmed = cut;
  }

  /** A frame's title shuts it, so it slides along the frame. */
  private keepTitlesInView(): void {
    for (const { title, rect } of this.picture.frames) {
      const farthest = rect.width - 7.5 * title.textContent.length - TITLE_INSET;
      const slid = Math.max(0, Math.min(this.view.from - rect.x, farthest));
      title.setAttribute("x", String(TITLE_INSET + Math.round(slid)));
    }
  }
}
