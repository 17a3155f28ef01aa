/** The server's SVG, read once into the parts that a step repaints. */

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
  rect: Rect;
}

/** One arrow stands for many edges when it touches a fold. */
export interface Arrow {
  element: SVGGElement;
  edges: Edge[];
  rect: Pick<Rect, "x" | "width">;
}

const numbersIn = (text: string | null | undefined): number[] =>
  text?.match(/-?[\d.]+/g)?.map(Number) ?? [];

export class Picture {
  readonly svg: SVGSVGElement;
  readonly size: { width: number; height: number };
  readonly boxes: Box[];
  readonly arrows: Arrow[];
  private readonly ownStyle: string;
  private readonly boxesByNode = new Map<number, Box[]>();
  private readonly arrowsByNode = new Map<number, Arrow[]>();

  constructor(source: string) {
    const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
    this.svg = document.adoptNode(parsed.querySelector("svg") as SVGSVGElement);
    const [left = 0, top = 0, width = 0, height = 0] = numbersIn(this.svg.getAttribute("viewBox"));
    this.size = { width, height };

    // The drawing names the theme's colour beside each of its own, which gives it a dark mode.
    const style = this.svg.querySelector("style") as Element;
    this.ownStyle = style.textContent;
    style.textContent = this.ownStyle.replace(/#\w+\/\*([\w-]+)\*\//g, "var(--$1)");

    this.boxes = [...this.svg.querySelectorAll<SVGGElement>(".box")].map((element) => {
      const members = numbersIn(element.dataset.nodes ?? element.id);
      const [x = 0, y = 0] = numbersIn(element.getAttribute("transform"));
      const outline = element.querySelector(".outline") as Element;
      const length = (name: string) => Number(outline.getAttribute(name));
      const rect = { x: x - left, y: y - top, width: length("width"), height: length("height") };
      const box = { element, members, shown: members.at(-1) ?? 0, rect };
      for (const node of members) append(this.boxesByNode, node, box);
      return box;
    });
    this.arrows = [...this.svg.querySelectorAll<SVGGElement>(".edge")].map((element) => {
      const edges = (element.dataset.edges ?? "").split(" ").map((edge) => {
        const [node = 0, operand = 0] = edge.split(".").map(Number);
        return { node, operand };
      });
      const wire = numbersIn(element.querySelector(".wire")?.getAttribute("d"));
      const [start = 0, end = 0] = [wire[0], wire.at(-2)];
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

  /** The picture as it is now, as a file that needs nothing of the page. */
  standalone(): string {
    const copy = this.svg.cloneNode(true) as SVGSVGElement;
    (copy.querySelector("style") as Element).textContent = this.ownStyle;
    return new XMLSerializer().serializeToString(copy);
  }
}

export const hasEdge = (arrow: Arrow, node: number, operand: number | undefined): boolean =>
  arrow.edges.some((edge) => edge.node === node && edge.operand === operand);

/** Adds a line of text in the gap that the layout leaves under each box. */
export function noteUnder({ element, rect }: Box, kind: string, text: string): Element {
  const note = document.createElementNS("http://www.w3.org/2000/svg", "text");
  note.setAttribute("class", `aside ${kind}`);
  note.setAttribute("x", String(rect.width - 12));
  note.setAttribute("y", String(rect.height + 15));
  note.textContent = text;
  return element.appendChild(note);
}

function append<Item>(lists: Map<number, Item[]>, key: number, item: Item): void {
  const list = lists.get(key);
  if (!list) lists.set(key, [item]);
  else if (list.at(-1) !== item) list.push(item);
}
