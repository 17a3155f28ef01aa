import { flatten, indexOf, shapeOf, sizeOf } from "./arrays";
import { digits } from "./digits";
import { formatBrief } from "./format";
import type { CellLook } from "./Grid";

const LONGEST_ROW = 24;
/** The most that a picture's width may be of its height, and the largest cell, in em. */
const [WIDEST, LARGEST_CELL] = [2.2, 1.6];
const [LEGIBLE_CELL, WIDTH_OF_A_PHONE] = [0.4, 21];
const TILE_GAP = 0.5;

interface Props {
  value: unknown;
  /** In em. */
  height: number;
  lookOf: (number: unknown, index: number[]) => CellLook;
}

/** Sign and size at a glance: a filled square is positive, a hollow one negative, and none is 0. */
export function Squares({ value, height, lookOf }: Props) {
  const shape = shapeOf(value);
  const columns = shape.length > 1 ? (shape.at(-1) ?? 1) : Math.min(sizeOf(shape), LONGEST_ROW);
  const rows = shape.length > 1 ? (shape.at(-2) ?? 1) : Math.ceil(sizeOf(shape) / columns);
  const tiles = sizeOf(shape.slice(0, -2));
  const abreast = Math.min(tiles, Math.ceil(Math.sqrt((tiles * rows * 1.5) / columns)));
  const across = abreast * (columns + TILE_GAP) - TILE_GAP;
  const down = Math.ceil(tiles / abreast) * (rows + TILE_GAP) - TILE_GAP;
  const width = Math.max(height * WIDEST, Math.min(across * LEGIBLE_CELL, WIDTH_OF_A_PHONE));
  const side = Math.min(LARGEST_CELL, height / down, width / across);

  const cells = flatten(value).map((number, element) => {
    const tile = Math.floor(element / (rows * columns));
    const x = (tile % abreast) * (columns + TILE_GAP) + (element % columns);
    const y =
      Math.floor(tile / abreast) * (rows + TILE_GAP) + (Math.floor(element / columns) % rows);
    const { mark, share, onPointerEnter } = lookOf(number, indexOf(element, shape));
    const size = share && 0.18 + 0.54 * Math.sqrt(share);
    const sign = typeof number === "string" ? "wild" : Number(number) < 0 ? "negative" : "positive";
    const inner = sign === "wild" ? 0.72 : size;
    return (
      <g key={element} transform={`translate(${x} ${y})`} onPointerEnter={onPointerEnter}>
        <title>{digits(number)}</title>
        <rect class={`place ${mark ?? ""}`} width={1} height={1} />
        {inner > 0 && (
          <rect class={sign} x={(1 - inner) / 2} y={(1 - inner) / 2} width={inner} height={inner} />
        )}
      </g>
    );
  });
  return (
    <svg
      class="squares"
      role="img"
      aria-label={formatBrief(value)}
      viewBox={`0 0 ${across} ${down}`}
      style={{ width: `${across * side}em`, height: `${down * side}em` }}
    >
      {cells}
    </svg>
  );
}
