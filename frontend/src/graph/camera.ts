/** Which part of the picture is in view: pan, zoom, pinch, fit, and following the step. */

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { Culling } from "./culling";
import type { Picture, Rect } from "./picture";

/** The drawing's smallest text is 12 px, and this keeps it above 11. */
const SMALLEST_READABLE = 0.92;
const LARGEST_BY_DEFAULT = 1.2;
const MARGIN = 8;
/** The strip at the bottom that the zoom buttons lie in, and the step's boxes keep out of. */
const BUTTONS_HEIGHT = 44;

export class Camera {
  private readonly behaviour = zoom<HTMLElement, unknown>();
  private size = { width: 0, height: 0 };
  /** Measured only when it changes, since measuring in a step would lay the page out twice. */
  private room = { clientWidth: 0, clientHeight: 0 };
  /** Once the student has chosen a scale, it is kept. */
  private isChosen = false;
  private culling: Culling | undefined;

  constructor(
    private readonly viewport: HTMLElement,
    private readonly sheet: HTMLElement,
  ) {
    const isEmbedded = window.parent !== window;
    this.behaviour
      .scaleExtent([0.01, 4])
      .extent(() => [
        [0, 0],
        [this.room.clientWidth, this.room.clientHeight],
      ])
      .clickDistance(4)
      // In course notes, the wheel belongs to the page around us. A pinch arrives with ctrlKey.
      .filter((event) => !event.button && (event.type !== "wheel" || event.ctrlKey || !isEmbedded))
      .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
        if (sourceEvent) {
          this.isChosen = true;
          sheet.classList.remove("gliding");
        }
        sheet.style.transform = `translate(${transform.x}px, ${transform.y}px) scale(${transform.k})`;
        this.culling?.follow(transform.invertX(0), transform.invertX(this.room.clientWidth));
      });
    select(viewport).call(this.behaviour).on("dblclick.zoom", null);
  }

  /** Takes a new picture. One of the same size stays where it is, and gives false. */
  frame(picture: Picture, keepScale: boolean): boolean {
    const { size } = picture;
    const isResized = size.width !== this.size.width || size.height !== this.size.height;
    this.size = size;
    this.culling = new Culling(picture);
    if (isResized) this.isChosen &&= keepScale;
    // Either way the culling learns where the view is.
    if (isResized) this.refit();
    else this.behaviour.scaleBy(select(this.viewport), 1);
    return isResized;
  }

  /** Shows the whole picture if its text stays readable, and else as much as can be read. */
  refit(): void {
    const { clientWidth, clientHeight } = this.viewport;
    this.room = { clientWidth, clientHeight };
    const { x, y, k } = zoomTransform(this.viewport);
    const typeScale = Math.max(1, Number.parseFloat(getComputedStyle(this.viewport).fontSize) / 16);
    const scale = Math.min(this.wholeScale(), LARGEST_BY_DEFAULT * typeScale);
    this.moveTo(x, y, this.isChosen ? k : Math.max(scale, SMALLEST_READABLE * typeScale), false);
  }

  fitWhole(): void {
    const scale = Math.min(this.wholeScale(), LARGEST_BY_DEFAULT);
    this.isChosen = scale < SMALLEST_READABLE;
    if (this.isChosen) this.moveTo(0, 0, scale, false);
    else this.refit();
  }

  zoomBy(factor: number): void {
    this.isChosen = true;
    this.sheet.classList.remove("gliding");
    this.behaviour.scaleBy(select(this.viewport), factor);
  }

  panBy(right: number, down: number): void {
    const { x, y, k } = zoomTransform(this.viewport);
    this.moveTo(x - right, y - down, k, true);
  }

  /** Brings all of the boxes into view or, if they lie too far apart, the first. */
  reveal(rects: Rect[], glide: boolean): void {
    if (rects.length === 0) return;
    const { x, y, k } = zoomTransform(this.viewport);
    const { clientWidth, clientHeight } = this.room;
    const left = offsetToShow(
      rects.map((rect) => [k * rect.x, k * (rect.x + rect.width)]),
      x,
      clientWidth,
      0,
    );
    const top = offsetToShow(
      rects.map((rect) => [k * rect.y, k * (rect.y + rect.height)]),
      y,
      clientHeight,
      BUTTONS_HEIGHT,
    );
    if (left !== x || top !== y) this.moveTo(left, top, k, glide);
  }

  private wholeScale(): number {
    const { clientWidth, clientHeight } = this.room;
    return Math.min(
      (clientWidth - MARGIN) / this.size.width,
      (clientHeight - MARGIN) / this.size.height,
    );
  }

  /** A picture smaller than the view is centred, and a larger one leaves no empty margin. */
  private moveTo(x: number, y: number, k: number, glide: boolean): void {
    const within = (offset: number, spare: number, covered: number) =>
      spare >= 0
        ? Math.min(spare / 2, Math.max(0, spare - covered))
        : Math.max(spare - covered, Math.min(0, offset));
    const left = within(x, this.room.clientWidth - k * this.size.width, 0);
    const top = within(y, this.room.clientHeight - k * this.size.height, BUTTONS_HEIGHT - 16);
    this.sheet.classList.toggle("gliding", glide);
    this.behaviour.transform(select(this.viewport), zoomIdentity.translate(left, top).scale(k));
  }
}

/** Along one axis: the offset that shows the spans, and clear of the covered end if it can. */
function offsetToShow(spans: number[][], offset: number, room: number, covered: number): number {
  let [from, to] = [Math.min(...spans.flat()), Math.max(...spans.flat())];
  if (to - from > room) [from = 0, to = 0] = spans[0] ?? [];
  const clear = Math.min(room, Math.max(room - covered, to - from + MARGIN));
  const isInView = from + offset >= 0 && to + offset <= clear;
  return isInView ? offset : Math.max((clear - from - to) / 2, -from);
}
