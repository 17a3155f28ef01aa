import { marks } from "../graph/marks";

const [WIDTH, HEIGHT] = [150, 110];
const [LARGEST_CELL, SMALLEST_SQUARE] = [18, 7];
const THINNEST = 12;

interface Props {
  /** As `marks` takes them. */
  cells: string;
  kind: "value" | "gradient";
  sentence: string;
}

/** An array's signs and sizes, larger than in the graph. It takes its looks from the graph's. */
export function ArrayPicture({ cells, kind, sentence }: Props) {
  const lines = cells.split(" ");
  const [rows, columns] = [lines.length, lines[0]?.length ?? 0];
  const cell = Math.min(WIDTH / columns, HEIGHT / rows, LARGEST_CELL);
  const hasSquares = cell >= SMALLEST_SQUARE;
  const length = (count: number) => (hasSquares ? count * cell : Math.max(count * cell, THINNEST));
  return (
    <svg
      class="tapewalk array-picture"
      role="img"
      aria-label={sentence}
      width={length(columns)}
      height={length(rows)}
      viewBox={`0 0 ${columns} ${rows}`}
      preserveAspectRatio="none"
    >
      <g class={`${kind === "value" ? "value" : "grad"} ${hasSquares ? "hinton" : "heat"}`}>
        <rect class="backdrop" width={columns} height={rows} />
        <g class="marks" dangerouslySetInnerHTML={{ __html: marks(cells, hasSquares) }} />
      </g>
    </svg>
  );
}
