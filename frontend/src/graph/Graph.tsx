import { useEffect, useRef } from "preact/hooks";
import { pointedNode, selectedNode } from "../state/store";
import { Camera } from "./camera";
import { endsOf, toggleFold } from "./folds";
import { followStore, stepRects } from "./follow";
import { shownPicture } from "./shown";
import "./graph.css";

const ZOOM_FACTOR = 1.3;
const PAN_PIXELS = 120;

const boxAround = (event: Event) => shownPicture.peek()?.boxAround(event.target);
const foldAround = (event: Event) => (event.target as Element).closest<SVGElement>("[data-fold]");

export function Graph() {
  const viewport = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const camera = useRef<Camera | null>(null);

  useEffect(() => {
    if (!viewport.current || !sheet.current) return;
    const view = new Camera(viewport.current, sheet.current);
    camera.current = view;
    const resizes = new ResizeObserver(() => {
      const picture = shownPicture.peek();
      view.refit();
      if (picture) view.reveal(stepRects(picture), false);
    });
    resizes.observe(viewport.current);
    const stop = followStore(sheet.current, view);
    return () => {
      resizes.disconnect();
      stop();
    };
  }, []);

  function onClick(event: MouseEvent) {
    const fold = foldAround(event);
    if (fold) toggleFold(fold);
    else selectedNode.value = boxAround(event)?.shown ?? null;
  }

  function onKeyDown(event: KeyboardEvent) {
    const view = camera.current;
    const fold = foldAround(event);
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
    const range = foldAround(event)?.dataset.fold;
    const box = boxAround(event) ?? (range && shownPicture.peek()?.boxesOf(endsOf(range)[0])[0]);
    if (box && (event.target as Element).matches(":focus-visible")) {
      camera.current?.reveal([box.rect], true);
    }
  }

  return (
    <div class="graph">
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
    </div>
  );
}
