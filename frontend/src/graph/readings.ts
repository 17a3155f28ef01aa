/** Writes numbers into the drawing's slots, by the same rules as the server's drawing/slots.py. */

import { flatten, normOf, sizeOf } from "../ui/arrays";
import { formatNumber } from "../ui/format";
import { marks } from "./marks";

/** An array's cells as letters, and a sentence about it. */
export type ArrayPicture = [cells: string, sentence: string];

export interface Numbers {
  /** They may be only a corner of `shape`, and then `norm` is the whole's. */
  numbers: unknown;
  shape: number[];
  norm?: unknown;
  picture?: ArrayPicture;
  isTangent?: boolean;
}

/** Numbers, or the words that say why there are none. */
export type Shown = Numbers | string;

const UNSAID_WHEN_QUIET = ["not yet", "none", "unknown"];

/** A box has no room for more digits. The table shows them all. */
export const digits = (number: unknown): string => formatNumber(number, false);

/** `inline` is the longest vector that is written out. Any other array is given by its norm. */
export function oneLine(shown: Shown, inline: number): string {
  if (typeof shown === "string") return shown;
  const { numbers, shape, norm } = shown;
  const [cells, size] = [flatten(numbers), sizeOf(shape)];
  if (size === 1) return digits(cells[0]);
  const isShort = size === 0 || (shape.length === 1 && size <= inline && cells.length === size);
  return isShort ? `[${cells.map(digits).join(", ")}]` : `norm ${digits(norm ?? normOf(numbers))}`;
}

/** What follows the value in value + tangent·ε. */
function dualLine(tangent: Numbers, inline: number): string {
  const line = oneLine(tangent, inline);
  if (line.startsWith("norm")) return line;
  if (line.includes("j") && sizeOf(tangent.shape) === 1) return `+ (${line})·ε`;
  return line.startsWith("−") ? `− ${line.slice(1)}·ε` : `+ ${line}·ε`;
}

export function fillSlot(slot: SVGElement | null, shown: Shown): void {
  if (!slot) return;
  const line = slot.querySelector(".line") as Element;
  const grid = slot.querySelectorAll(".cells text");
  const picture = slot.querySelector(".picture");
  let [text, cells] = ["", [] as string[]];
  if (typeof shown === "string") {
    text = "quiet" in slot.dataset && UNSAID_WHEN_QUIET.includes(shown) ? "" : shown;
  } else if (grid.length > 0 && flatten(shown.numbers).length === grid.length) {
    cells = flatten(shown.numbers).map(digits);
    if (shown.isTangent) cells = cells.map((c) => (c.includes("j") ? `(${c})ε` : `${c}ε`));
  } else if (!picture || !shown.picture) {
    text = (shown.isTangent ? dualLine : oneLine)(shown, roomOf(slot).inline);
  }
  line.classList.toggle("word", typeof shown === "string" && text !== "");
  write(line, text);
  grid.forEach((cell, index) => {
    write(cell, cells[index] ?? "");
  });
  if (picture) {
    const { picture: drawn, isTangent } = typeof shown === "string" ? ({} as Numbers) : shown;
    const what = slot.matches(".value") ? "Value" : isTangent ? "Tangent" : "Gradient";
    picture.classList.toggle("empty", !drawn && text === "");
    picture.classList.toggle("blank", !drawn && text !== "");
    draw(picture, drawn, what);
  }
}

const drawnIn = new WeakMap<Element, ArrayPicture | undefined>();

function draw(picture: Element, drawn: ArrayPicture | undefined, what: string): void {
  if (drawnIn.has(picture) && drawnIn.get(picture) === drawn) return;
  drawnIn.set(picture, drawn);
  const cells = drawn ? marks(drawn[0], picture.matches(".hinton")) : "";
  (picture.querySelector(".marks") as Element).innerHTML = cells;
  if (drawn) {
    picture.setAttribute("role", "img");
    picture.setAttribute("aria-label", `${what}: ${drawn[1]}`);
  } else {
    picture.removeAttribute("role");
    picture.removeAttribute("aria-label");
  }
}

export function roomOf(element: Element): { digit: number; width: number; inline: number } {
  const given = element.closest<SVGElement>("[data-room]")?.dataset.room ?? "";
  const [digit = 0, width = 0, inline = 1] = given.split(" ").map(Number);
  return { digit, width, inline };
}

/** Writes into a text element, squeezed if need be into the room that the server gave it. */
export function write(element: Element, text: string): void {
  if (element.textContent === text) return;
  element.textContent = text;
  const { digit, width } = roomOf(element);
  const punctuation = text.match(/[ .,·[\]]/g)?.length ?? 0;
  if (digit * (text.length - punctuation / 2) > width && !element.classList.contains("word")) {
    element.setAttribute("textLength", String(width));
    element.setAttribute("lengthAdjust", "spacingAndGlyphs");
  } else {
    element.removeAttribute("textLength");
  }
}
