import { useLayoutEffect, useRef } from "preact/hooks";
import type { CellWorking } from "./oneCell";
import { pointedCell } from "./pointing";
import type { Quantity } from "./quantities";

/** One cell of an answer, written out. */
export function CellLine({
  cell,
  index,
  of,
}: {
  cell: CellWorking;
  index: number[];
  of: Quantity;
}) {
  const colon = cell.left.length > 1 ? ":" : "";
  const where = index.length > 0 ? `Cell [${index.join(", ")}]${colon} ` : "";
  const written = (left: string) => (
    <span>
      <span class="muted">{where}</span>
      {of.isNoise ? left.replace(/=$/, "≈") : left}&nbsp;
      <b class={of.kind}>{of.isNoise ? 0 : cell.answer}</b>
      {of.isNoise && <span class="muted">. The grid shows only rounding noise.</span>}
    </span>
  );
  // Room is kept for the longest line that another cell is likely to need, so that none moves.
  const longest = where + `${cell.left} ${cell.answer}`.replace(/\(?−?\d[\d.]*\)?/g, "(−0.0000)");

  // A sum that the card has no room for is laid over what is above the card.
  const whole = pointedCell.value && cell.uncut?.();
  const over = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => {
    const card = over.current?.closest(".card-panel")?.getBoundingClientRect();
    if (!over.current || !card) return;
    const { style } = over.current;
    [style.left, style.width] = [`${card.left}px`, `${card.width}px`];
    over.current.showPopover();
    style.top = `${Math.max(0, card.top - over.current.offsetHeight)}px`;
  }, [whole]);
  return (
    <>
      <p class="cell-line" data-longest={where ? longest : ""}>
        {written(cell.left)}
      </p>
      {whole && (
        <p ref={over} class="whole-sum panel" popover="manual">
          {written(whole)}
        </p>
      )}
    </>
  );
}
