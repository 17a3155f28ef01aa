/** Numbers as the drawing writes them. The server's rules are in drawing/moment.py. */

import { flatten } from "../ui/arrays";
import { formatNumber } from "../ui/format";

/** A value or a derivative: on one line, or in the cells of a grid. */
export interface Reading {
  line: string;
  cells?: string[];
  isWord?: boolean;
}

const LONGEST_INLINE_VECTOR = 3;

export const word = (line: string): Reading => ({ line, isWord: line !== "" });

/** A box has no room for more digits. The table shows them all. */
export const digits = (number: unknown): string => formatNumber(number, false);

export function reading(numbers: unknown, cellCount: number): Reading {
  const cells = cellCount > 0 ? flatten(numbers) : [];
  // A reply near its size limit cuts even small arrays to a corner.
  if (cellCount > 0 && cells.length === cellCount) return { line: "", cells: cells.map(digits) };
  return { line: oneLine(numbers, cellCount > 0) };
}

/** What follows the value in value + tangent·ε. */
export function dualPart(tangent: unknown, cellCount: number): Reading {
  const { line, cells } = reading(tangent, cellCount);
  if (cells) return { line, cells: cells.map((c) => (c.includes("j") ? `(${c})ε` : `${c}ε`)) };
  if (typeof tangent === "object" && !Array.isArray(tangent)) return { line: `+ (${line})·ε` };
  return { line: line.startsWith("−") ? `− ${line.slice(1)}·ε` : `+ ${line}·ε` };
}

export function oneLine(numbers: unknown, isCut = false): string {
  if (!Array.isArray(numbers)) return digits(numbers);
  const cells = flatten(numbers);
  if (cells.length === 0) return "[]";
  const isVector = !Array.isArray(numbers[0]);
  if (isVector && cells.length <= LONGEST_INLINE_VECTOR && !isCut) {
    return `[${cells.map(digits).join(", ")}]`;
  }
  const isOneByOne = cells.length === 1 && !isVector && !Array.isArray(numbers[0][0]);
  return isOneByOne && !isCut ? `[[${digits(cells[0])}]]` : `[${digits(cells[0])}, …]`;
}

/** Writes into a text element, squeezed if need be into the room that the server gave it. */
export function write(element: Element, text: string): void {
  if (element.textContent === text) return;
  element.textContent = text;
  const given = element.closest<SVGElement>("[data-room]")?.dataset.room ?? "";
  const [digit = 0, room = 0] = given.split(" ").map(Number);
  const punctuation = text.match(/[ .,·[\]]/g)?.length ?? 0;
  if (digit * (text.length - punctuation / 2) > room && !element.classList.contains("word")) {
    element.setAttribute("textLength", String(room));
    element.setAttribute("lengthAdjust", "spacingAndGlyphs");
  } else {
    element.removeAttribute("textLength");
  }
}
