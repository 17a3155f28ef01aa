import { useEffect, useState } from "preact/hooks";
import { magnitude } from "../ui/arrays";
import { count, formatNumber } from "../ui/format";

export interface Matrix {
  title: string;
  rows: string[];
  columns: string[];
  cells: unknown[][];
}

const MOST_LINES = 40;
/** With more columns than this, a cell shows only its sign until the numbers are asked for. */
const MOST_NUMBERS = 10;
const FILL_MS = 2000;
const SLOWEST_PASS_MS = 450;
/** The strongest shade that text is still readable on, in percent. */
const DEEPEST = 55;

/** A matrix that fills one row or one column at a time, as the passes do. */
export function HeatMap({ matrix, by }: { matrix: Matrix; by: "row" | "column" }) {
  const [rows, columns] = [matrix.rows.slice(0, MOST_LINES), matrix.columns.slice(0, MOST_LINES)];
  const lines = by === "row" ? rows : columns;
  const still = lines.length < 2 || matchMedia("(prefers-reduced-motion: reduce)").matches;
  const [filled, setFilled] = useState(still ? lines.length : 0);
  const [playing, setPlaying] = useState(!still);
  const [numbers, setNumbers] = useState(columns.length <= MOST_NUMBERS);

  useEffect(() => {
    if (!playing || filled >= lines.length) return;
    const pause = Math.min(SLOWEST_PASS_MS, FILL_MS / lines.length);
    const timer = setTimeout(() => setFilled(filled + 1), pause);
    return () => clearTimeout(timer);
  }, [playing, filled, lines.length]);

  function fillTo(count: number, play: boolean) {
    setFilled(count);
    setPlaying(play);
  }

  const sizes = rows.flatMap((_, i) => columns.map((_, j) => magnitude(matrix.cells[i]?.[j])));
  const largest = Math.max(0, ...sizes.filter(Number.isFinite));

  function cell(i: number, j: number) {
    if ((by === "row" ? i : j) >= filled) return <td key={j} class="empty" />;
    const value = matrix.cells[i]?.[j];
    const shade = Math.min(1, Math.sqrt(magnitude(value) / largest) || 0) * DEEPEST;
    const text = formatNumber(value);
    return (
      <td
        key={j}
        class={value === 0 ? "muted" : undefined}
        style={{ "--shade": `${shade}%` }}
        title={`${rows[i]} by ${columns[j]}: ${formatNumber(value, true)}`}
      >
        {numbers ? text : signOf(value)}
      </td>
    );
  }

  const header = (name: string, scope: "row" | "col", at: number) => {
    const newest = (scope === "row") === (by === "row") && at === filled - 1;
    return (
      <th key={at} scope={scope} class={newest && filled < lines.length ? "newest" : undefined}>
        <span>{name}</span>
      </th>
    );
  };
  const progress = `${filled} of ${count(lines.length, by)}`;
  return (
    <>
      <div class="row">
        <button type="button" onClick={() => fillTo(0, true)}>
          Fill again
        </button>
        <input
          type="range"
          aria-label={`Filled ${by}s`}
          aria-valuetext={progress}
          max={lines.length}
          value={filled}
          onInput={({ currentTarget }) => fillTo(currentTarget.valueAsNumber, false)}
        />
        <span class="muted">{progress}</span>
        {columns.length > MOST_NUMBERS && (
          <label>
            <input type="checkbox" checked={numbers} onChange={() => setNumbers(!numbers)} />{" "}
            Numbers
          </label>
        )}
      </div>
      <div class="scrolls" tabIndex={0}>
        <table class="heat-map" aria-label={matrix.title} data-numbers={numbers}>
          <thead>
            <tr>
              <td />
              {columns.map((name, j) => header(name, "col", j))}
            </tr>
          </thead>
          <tbody>
            {rows.map((name, i) => (
              <tr key={i}>
                {header(name, "row", i)}
                {columns.map((_, j) => cell(i, j))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="caption">
        A cell is the derivative of its row{matrix.title === "Hessian" && "’s gradient"} with
        respect to its column. The stronger the shade, the larger its size.{" "}
        {Math.max(matrix.rows.length, matrix.columns.length) > MOST_LINES &&
          `This is the top left corner of ${matrix.rows.length} × ${matrix.columns.length}.`}
      </p>
    </>
  );
}

function signOf(value: unknown): string {
  if (typeof value === "number") return ["−", "0", "+"][Math.sign(value) + 1] ?? "";
  return typeof value === "object" ? "j" : "!";
}
