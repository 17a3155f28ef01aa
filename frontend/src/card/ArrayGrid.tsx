import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { shownPicture } from "../graph/shown";
import { ArrayPicture } from "../tape/ArrayPicture";
import { flatten, sizeOf } from "../ui/arrays";
import { figuresAsTyped, USUAL } from "../ui/digits";
import { formatShape } from "../ui/format";
import { Grid, type GridProps } from "../ui/Grid";
import { linesUp } from "./cells";
import { CardDensity } from "./fit";
import { pointAt, pointedCell } from "./pointing";
import type { Quantity } from "./quantities";

const [LONGEST_SIDE, MOST_CELLS, ALWAYS_DIGITS] = [10, 48, 2];
const LONGEST_UNBROKEN = 16;

interface Props extends Pick<GridProps, "figures" | "isLit" | "isSample" | "onPoint"> {
  of: Quantity;
  isOperand?: boolean;
}

/** The whole of an array: its digits while they fit, and otherwise its picture. */
export function ArrayGrid({ of, isOperand, figures = USUAL, ...marks }: Props) {
  const { pictured, pictureHeight } = useContext(CardDensity);
  const { numbers, shape } = of;
  const cells = flatten(numbers);
  const isLarge =
    sizeOf(shape) > Math.min(MOST_CELLS, cells.length) || Math.max(...shape) > LONGEST_SIDE;
  const isCrowded = pictured === "all" || (pictured && isOperand);
  const isPicture = isLarge || (isCrowded && cells.length > ALWAYS_DIGITS);
  const [node = -1, which = 0] = of.pictured ?? [];
  const whole = cells.length < sizeOf(shape) && shownPicture.value?.about.pictures?.[node]?.[which];
  if (whole && !(of.isTurned && shape.length > 2)) {
    const [rows, sentence] = whole;
    return (
      <figure class="grid whole" style={{ "--height": `${pictureHeight}em` }}>
        <div>
          <ArrayPicture
            cells={of.isTurned ? turned(rows) : rows}
            kind={of.kind}
            sentence={sentence}
          />
        </div>
        <figcaption>
          {of.label} <span class="muted shape">{formatShape(shape)}</span>
        </figcaption>
      </figure>
    );
  }
  return (
    <Grid
      value={numbers}
      shape={shape}
      kind={of.kind}
      label={of.label}
      limit={Infinity}
      figures={of.isTyped ? figuresAsTyped(cells, figures) : figures}
      squares={isPicture && cells.length > 0 ? pictureHeight : undefined}
      isNoise={of.isNoise}
      {...marks}
    />
  );
}

/** A picture has a letter for each cell, and a space between its rows. */
function turned(picture: string): string {
  const rows = picture.split(" ");
  return [...(rows[0] ?? "")].map((_, column) => rows.map((row) => row[column]).join("")).join(" ");
}

/** An array whose cells can be pointed at. Those that line up with the pointed one are lit. */
export function PointableGrid(props: Props) {
  const { shape } = props.of;
  const pointed = pointedCell.value;
  const isLit = (index: number[]) => pointed !== null && linesUp({ index, shape }, pointed);
  return (
    <ArrayGrid isLit={isLit} {...(shape.length > 0 && { onPoint: pointAt(shape) })} {...props} />
  );
}

/** Keeps a sign on the same line as what follows it. */
export function After({ sign, children }: { sign: string; children: ComponentChildren }) {
  return (
    <div class="together">
      <span class="sign">
        {sign.length > LONGEST_UNBROKEN ? sign : sign.replaceAll(" ", "\u00a0")}
      </span>
      {children}
    </div>
  );
}
