import { useState } from "preact/hooks";

const [LEAST, MOST, KEY_STEP] = [15, 75, 4];

const KINDS = {
  program: { label: "Width of the program", axis: "x", keys: ["ArrowLeft", "ArrowRight"], at: 25 },
  graph: { label: "Height of the graph", axis: "y", keys: ["ArrowUp", "ArrowDown"], at: 50 },
} as const;

/** An edge to drag. It sets `--program-share` or `--graph-share` on the grid that holds it. */
export function Splitter({ after }: { after: keyof typeof KINDS }) {
  const { label, axis, keys, at } = KINDS[after];
  const [share, setShare] = useState<number>(at);

  function moveTo(edge: HTMLElement, point: { x: number; y: number }, by = 0) {
    const grid = edge.parentElement as HTMLElement;
    const box = grid.getBoundingClientRect();
    const wanted = (100 * (point[axis] - box[axis])) / (axis === "x" ? box.width : box.height);
    const allowed = Math.max(LEAST, Math.min(wanted + by, MOST));
    grid.style.setProperty(`--${after}-share`, `${allowed}%`);
    setShare(Math.round(allowed));
  }

  return (
    <hr
      class={`splitter after-${after}`}
      tabIndex={0}
      aria-label={label}
      aria-orientation={axis === "x" ? "vertical" : "horizontal"}
      aria-valuenow={share}
      onPointerDown={(event) => {
        // Without the focus, so that the arrow keys go on stepping.
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => {
        const edge = event.currentTarget;
        if (edge.hasPointerCapture(event.pointerId)) moveTo(edge, event);
      }}
      onKeyDown={(event) => {
        const by = { [keys[0]]: -KEY_STEP, [keys[1]]: KEY_STEP }[event.key];
        if (!by) return;
        event.preventDefault();
        moveTo(event.currentTarget, event.currentTarget.getBoundingClientRect(), by);
      }}
    />
  );
}
