/** The server's SVG, read once into the parts that a step repaints. */

import type { ArrayPicture } from "./readings";

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Edge {
  node: number;
  operand: number;
}

/** A node, a copy of one, or a fold. It shows the numbers of the last of its members. */
export interface Box {
  element: SVGGElement;
  members: number[];
  shown: number;
  /** How far below the element's own origin it ends. */
  bottom: number;
  rect: Rect;
}

/** One arrow stands for many edges when it touches a fold. */
export interface Arrow {
  element: SVGGElement;
  edges: Edge[];
  rect: Pick<Rect, "x" | "width">;
}

/** What the server says about a drawing that was fitted to a room. */
interface About {
  asked?: object;
  boxesFit?: boolean;
  folds?: {
    key: string;
    title: string;
    first: number;
    last: number;
    open: boolean;
    chosen: boolean;
  }[];
  /** By node: its value, and then its tangent or each of its running gradients. */
  pictures?: Record<number, ArrayPicture[]>;
}

const numbersIn = (text: string | null | undefined): number[] =>
  text?.match(/-?[\d.]+/g)?.map(Number) ?? [];

export class Picture {
  readonly svg: SVGSVGElement;
  readonly size: { width: number; height: number };
  readonly boxes: Box[];
  readonly arrows: Arrow[];
  readonly frames: { title: Element; rect: Pick<Rect, "x" | "width"> }[];
  readonly about: About;
  private readonly boxesByNode = new Map<number, Box[]>();
  private readonly arrowsByNode = new Map<number, Arrow[]>();

  constructor(source: string) {
    const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
    this.svg = document.adoptNode(parsed.querySelector("svg") as SVGSVGElement);
    const [left = 0, top = 0, width = 0, height = 0] = numbersIn(this.svg.getAttribute("viewBox"));
    this.size = { width, height };

    this.about = JSON.parse(this.svg.querySelector("metadata")?.textContent ?? "{}");

    this.frames = [...this.svg.querySelectorAll(".frame")].map((frame) => {
      const [x = 0] = numbersIn(frame.getAttribute("transform"));
      const rect = { x: x - left, width: Number(frame.firstElementChild?.getAttribute("width")) };
      return { title: frame.lastElementChild as Element, rect };
    });
    this.boxes = [...this.svg.querySelectorAll<SVGGElement>(".box")].map((element) => {
      const members = numbersIn(element.dataset.nodes);
      const [x = 0, y = 0] = numbersIn(element.getAttribute("transform"));
      const [, above = 0, width = 0, bottom = 0] = numbersIn(element.dataset.extent);
      const rect = { x: x - left, y: y + above - top, width, height: bottom - above };
      const box = { element, members, shown: members.at(-1) ?? 0, bottom, rect };
      for (const node of members) append(this.boxesByNode, node, box);
      return box;
    });
    this.arrows = [...this.svg.querySelectorAll<SVGGElement>(".edge")].map((element) => {
      const edges = (element.dataset.edges ?? "").split(" ").map((edge) => {
        const [node = 0, operand = 0] = edge.split(".").map(Number);
        return { node, operand };
      });
      const [start = 0, end = 0] = numbersIn(element.dataset.reach);
      const arrow = { element, edges, rect: { x: start - left, width: end - start } };
      for (const { node } of edges) append(this.arrowsByNode, node, arrow);
      return arrow;
    });
  }

  /** Every box that stands for the node. The first is its own, or the fold that hides it. */
  boxesOf(node: number | null | undefined): Box[] {
    return this.boxesByNode.get(node ?? -1) ?? [];
  }

  arrowsInto(node: number): Arrow[] {
    return this.arrowsByNode.get(node) ?? [];
  }

  boxAround(target: EventTarget | null): Box | undefined {
    const element = target instanceof Element ? target.closest(".box") : null;
    return this.boxes.find((box) => box.element === element);
  }
}

export const hasEdge = (arrow: Arrow, node: number, operand: number | undefined): boolean =>
  arrow.edges.some((edge) => edge.node === node && edge.operand === operand);

/** Adds a line of text under a box, and over any other box that hangs there. */
export function noteUnder({ element, rect, bottom }: Box, kind: string, text: string): Element {
  const note = document.createElementNS("http://www.w3.org/2000/svg", "text");
  note.setAttribute("class", `aside ${kind}`);
  note.setAttribute("x", String(rect.width / 2));
  note.setAttribute("y", String(bottom + 14));
  note.textContent = text;
  note.setAttribute("transform", element.getAttribute("transform") ?? "");
  note.dataset.under = element.id;
  element.parentNode?.append(note);
  return note;
}

function append<Item>(lists: Map<number, Item[]>, key: number, item: Item): void {
  const list = lists.get(key);
  if (!list) lists.set(key, [item]);
  else if (list.at(-1) !== item) list.push(item);
}
