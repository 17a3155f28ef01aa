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

export function reading(numbers: unknown, shape: number[], cellCount: number): Reading {
  const cells = cellCount > 0 ? flatten(numbers) : [];
  if (cellCount > 0 && cells.length === cellCount) return { line: "", cells: cells.map(digits) };
  return { line: oneLine(numbers, shape) };
}

/** What follows the value in value + tangent·ε. */
export function dualPart(tangent: unknown, shape: number[], cellCount: number): Reading {
  const { line, cells } = reading(tangent, shape, cellCount);
  if (cells) return { line, cells: cells.map((c) => (c.includes("j") ? `(${c})ε` : `${c}ε`)) };
  if (typeof tangent === "object" && !Array.isArray(tangent)) return { line: `+ (${line})·ε` };
  return { line: line.startsWith("−") ? `− ${line.slice(1)}·ε` : `+ ${line}·ε` };
}

/** A reply near its size limit cuts even small arrays, so the node's shape says what is whole. */
export function oneLine(numbers: unknown, shape: number[]): string {
  if (!Array.isArray(numbers)) return digits(numbers);
  const cells = flatten(numbers);
  if (cells.length === 0) return "[]";
  if (cells.length <= LONGEST_INLINE_VECTOR && shape.length === 1 && shape[0] === cells.length) {
    return `[${cells.map(digits).join(", ")}]`;
  }
  return String(shape) === "1,1" ? `[[${digits(cells[0])}]]` : `[${digits(cells[0])}, …]`;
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
