import { useLayoutEffect, useRef } from "preact/hooks";
import { pointedNode, selectedNode } from "../state/store";
import { Bar } from "./Bar";
import { Camera, largestPicture } from "./camera";
import { firstNodeOf, foldAround, toggleFold } from "./folds";
import { followStore, stepRects } from "./follow";
import { shownPicture } from "./shown";
import { room } from "./view";
import "./graph.css";

const ZOOM_FACTOR = 1.3;
const PAN_PIXELS = 120;
/** The room is rounded down to this, and measured at the start of a resize and at its pauses. */
const [ROOM_STEP, RESIZE_PAUSE_MS] = [10, 150];
const [LEAST_ROOM, MOST_ROOM] = [100, 5000];

const boxAround = (event: Event) => shownPicture.peek()?.boxAround(event.target);

/** A panel that grows with its drawing, as on a phone, has the room that it could grow to. */
function measureRoom(viewport: HTMLElement): void {
  // A node's details take some of the room for a while, and must not fold anything.
  if (selectedNode.peek() !== null) return;
  const panel = viewport.closest(".graph-panel") as HTMLElement;
  const tallest = Number.parseFloat(getComputedStyle(panel).maxHeight);
  const growth = tallest - panel.getBoundingClientRect().height || 0;
  const [width = 0, height = 0] = largestPicture(
    viewport.clientWidth,
    Math.round(viewport.getBoundingClientRect().height + growth),
  ).map((length) => Math.max(LEAST_ROOM, Math.min(length - (length % ROOM_STEP), MOST_ROOM)));
  if (String([width, height]) !== String(room.peek())) room.value = [width, height];
}

export function Graph() {
  const viewport = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera | null>(null);

  // Before the first trace is asked for, so that its drawing fits.
  useLayoutEffect(() => {
    const element = viewport.current;
    if (!element || !sheet.current) return;
    const view = new Camera(element, sheet.current);
    camera.current = view;
    measureRoom(element);
    let timer: number | undefined;
    const resizes = new ResizeObserver(() => {
      const picture = shownPicture.peek();
      view.refit();
      const [selected] = picture?.boxesOf(selectedNode.peek()) ?? [];
      if (picture) view.reveal(selected ? [selected.rect] : stepRects(picture), false);
      if (timer === undefined) measureRoom(element);
      clearTimeout(timer);
      timer = setTimeout(() => {
        timer = undefined;
        measureRoom(element);
      }, RESIZE_PAUSE_MS);
    });
    resizes.observe(element);
    const stop = followStore(sheet.current, view);
    return () => {
      resizes.disconnect();
      clearTimeout(timer);
      stop();
    };
  }, []);

  function onClick(event: MouseEvent) {
    const fold = foldAround(event.target);
    // A shut fold's body opens it. Its wire is a value like any other.
    if (fold && !(event.target as Element).closest(".value, .grad, .name, .shape"))
      toggleFold(fold);
    else selectedNode.value = boxAround(event)?.shown ?? null;
  }

  function onKeyDown(event: KeyboardEvent) {
    const view = camera.current;
    const fold = foldAround(event.target);
    if (!view || event.ctrlKey || event.metaKey || event.altKey) return;
    const toggle = fold
      ? () => {
          // The control is about to be replaced, and would take the focus with it.
          viewport.current?.focus();
          toggleFold(fold);
        }
      : undefined;
    const action = {
      Enter: toggle,
      " ": toggle,
      "+": () => view.zoomBy(ZOOM_FACTOR),
      "=": () => view.zoomBy(ZOOM_FACTOR),
      "-": () => view.zoomBy(1 / ZOOM_FACTOR),
      "0": () => view.fitWhole(),
      // The arrow keys belong to the transport.
      a: () => view.panBy(-PAN_PIXELS, 0),
      d: () => view.panBy(PAN_PIXELS, 0),
      w: () => view.panBy(0, -PAN_PIXELS),
      s: () => view.panBy(0, PAN_PIXELS),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  function onFocusIn(event: FocusEvent) {
    const fold = foldAround(event.target);
    const box = boxAround(event) ?? (fold && shownPicture.peek()?.boxesOf(firstNodeOf(fold))[0]);
    if (box && (event.target as Element).matches(":focus-visible")) {
      camera.current?.reveal([box.rect], true);
    }
  }

  return (
    <div class="graph">
      <Bar>
        <div class="graph-zoom">
          <button
            type="button"
            aria-label="Zoom out"
            onClick={() => camera.current?.zoomBy(1 / ZOOM_FACTOR)}
          >
            −
          </button>
          <button type="button" onClick={() => camera.current?.fitWhole()}>
            Fit
          </button>
          <button
            type="button"
            aria-label="Zoom in"
            onClick={() => camera.current?.zoomBy(ZOOM_FACTOR)}
          >
            +
          </button>
        </div>
      </Bar>
      <div
        ref={viewport}
        class="graph-viewport"
        role="application"
        aria-label="Drawing of the tape. W, A, S and D pan, plus and minus zoom, zero fits."
        tabIndex={0}
        onClick={onClick}
        onKeyDown={onKeyDown}
        onFocusIn={onFocusIn}
        onPointerOver={(event) => {
          pointedNode.value = boxAround(event)?.shown ?? null;
        }}
        onPointerLeave={() => {
          pointedNode.value = null;
        }}
      >
        <div ref={sheet} class="graph-sheet" />
      </div>
    </div>
  );
}
