/** The inspector's parts for an array: a picture with its facts, and a pager for leading axes. */

import { useMemo } from "preact/hooks";
import { type Numbers, oneLine } from "../graph/readings";
import { shapeOf, sizeOf } from "../ui/arrays";
import { ArrayPicture } from "./ArrayPicture";
import { cellsOf, summaryOf } from "./summary";

/** The matrix or vector at these indices of the leading axes. A corner may not reach so far. */
export const pageOf = (array: unknown, page: number[]): unknown =>
  page.reduce((part, index) => (part as unknown[] | undefined)?.[index], array);

interface SummaryProps {
  title: string;
  kind: "value" | "gradient";
  shown: Numbers | string;
  page: number[];
}

export function Summary({ title, kind, shown, page }: SummaryProps) {
  return (
    <div class="array-summary">
      <h3>{title}</h3>
      {typeof shown === "string" ? <p>{shown}</p> : <Facts {...{ title, kind, shown, page }} />}
    </div>
  );
}

function Facts({ title, kind, shown, page }: SummaryProps & { shown: Numbers }) {
  const { numbers, shape, picture } = shown;
  const isWhole = sizeOf(shape) > 0 && sizeOf(shapeOf(numbers)) === sizeOf(shape);
  const summary = useMemo(() => (isWhole ? summaryOf(numbers) : null), [numbers]);
  const cells = useMemo(() => {
    const part = pageOf(numbers, page) as unknown[][];
    return summary && cellsOf(shape.length > 1 ? part : [part], summary.largest);
  }, [summary, String(page)]);
  // Of an array that came cut, there is what the drawing knows.
  const facts = summary?.facts ?? [picture?.[1] ?? oneLine(shown, 0)];
  const drawn = cells ?? picture?.[0];
  return (
    <>
      {drawn && (
        <ArrayPicture cells={drawn} kind={kind} sentence={`${title}: ${facts.join(", ")}`} />
      )}
      {facts.map((fact) => (
        <p key={fact}>{fact}</p>
      ))}
    </>
  );
}

interface PagerProps {
  shape: number[];
  page: number[];
  onTurn: (page: number[]) => void;
}

export function Pager({ shape, page, onTurn }: PagerProps) {
  if (page.length === 0) return null;
  const turn = (axis: number, to: number) => {
    const index = Math.max(0, Math.min(Math.round(to) || 0, (shape[axis] ?? 1) - 1));
    onTurn(page.with(axis, index));
  };
  return (
    <p class="pager">
      Showing [
      {page.map((index, axis) => [
        <input
          key={axis}
          type="number"
          aria-label={`Index on axis ${axis}`}
          min={0}
          max={(shape[axis] ?? 1) - 1}
          disabled={shape[axis] === 1}
          value={index}
          onInput={({ currentTarget }) => turn(axis, currentTarget.valueAsNumber)}
        />,
        ", ",
      ])}
      :, :]
    </p>
  );
}
