/** Which part of the picture is in view: pan, zoom, pinch, fit, and following the step. */

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { pixelsInRem } from "../ui/measure";
import { Edges } from "./edges";
import type { Picture, Rect } from "./picture";

/** The drawing's smallest text is 12 px, and this keeps it above 11. */
const SMALLEST_READABLE = 0.92;
/** A circuit's text is smaller than a box's. */
const [LARGEST_BOXES, LARGEST_CIRCUIT] = [1.2, 1.4];
const MARGIN = 8;

/** How much larger than usual the page's type is, as in the presentation view. */
const typeScale = () => Math.max(1, pixelsInRem() / 16);

/** The smallest scale at which a picture is shown unasked. */
const readableScale = () => SMALLEST_READABLE * typeScale();

/** The size of the largest picture that can be read whole in a view of this size. */
export const largestPicture = (width: number, height: number): number[] =>
  [width, height].map((length) => (length - MARGIN) / readableScale());

export class Camera {
  private readonly behaviour = zoom<HTMLElement, unknown>();
  private size = { width: 0, height: 0 };
  /** Measured only when it changes, since measuring in a step would lay the page out twice. */
  private room = { clientWidth: 0, clientHeight: 0 };
  /** Once the student has chosen a scale, it is kept. */
  private isChosen = false;
  private largestScale = LARGEST_BOXES;
  edges: Edges | undefined;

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
        this.edges?.follow(transform.invertX(0), transform.invertX(this.room.clientWidth));
      });
    select(viewport).call(this.behaviour).on("dblclick.zoom", null);
  }

  /** Takes a new picture. One of the same size stays where it is, and gives false. */
  frame(picture: Picture, keepScale: boolean): boolean {
    const { size } = picture;
    const isResized = size.width !== this.size.width || size.height !== this.size.height;
    this.size = size;
    this.largestScale = picture.svg.matches(".circuit") ? LARGEST_CIRCUIT : LARGEST_BOXES;
    this.edges = new Edges(picture, this.viewport);
    const scale = Math.max(readableScale(), Math.min(1, this.viewport.clientWidth / size.width));
    // On a phone, the panel is as tall as its drawing.
    const panel = this.viewport.closest<HTMLElement>(".graph-panel");
    panel?.style.setProperty("--drawing-height", `${size.height * scale + MARGIN + 1}px`);
    if (isResized) this.isChosen &&= keepScale;
    // Either way the edges learn where the view is.
    if (isResized) this.refit();
    else this.behaviour.scaleBy(select(this.viewport), 1);
    return isResized;
  }

  /** Shows the whole picture if its text stays readable, and else as much as can be read. */
  refit(): void {
    const { clientWidth, clientHeight } = this.viewport;
    this.room = { clientWidth, clientHeight };
    const { x, y, k } = zoomTransform(this.viewport);
    const scale = Math.min(this.wholeScale(), this.largestScale * typeScale() ** 2);
    this.moveTo(x, y, this.isChosen ? k : Math.max(scale, readableScale()), false);
  }

  fitWhole(): void {
    const scale = this.wholeScale();
    this.isChosen = scale < readableScale();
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
    );
    const top = offsetToShow(
      rects.map((rect) => [k * rect.y, k * (rect.y + rect.height)]),
      y,
      clientHeight,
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
    const within = (offset: number, spare: number) =>
      spare >= 0 ? spare / 2 : Math.max(spare, Math.min(0, offset));
    const left = within(x, this.room.clientWidth - k * this.size.width);
    const top = within(y, this.room.clientHeight - k * this.size.height);
    this.sheet.classList.toggle("gliding", glide);
    this.behaviour.transform(select(this.viewport), zoomIdentity.translate(left, top).scale(k));
  }
}

/** Along one axis: the offset that shows the spans. */
function offsetToShow(spans: number[][], offset: number, room: number): number {
  let [from, to] = [Math.min(...spans.flat()), Math.max(...spans.flat())];
  if (to - from > room) [from = 0, to = 0] = spans[0] ?? [];
  const isInView = from + offset >= 0 && to + offset <= room;
  return isInView ? offset : Math.max((room - from - to) / 2, -from);
}
