/** KaTeX is most of what a step costs. So formulas are kept, and only their differences drawn. */

import katex from "katex";
import "katex/dist/katex.css";

/** The API colours values blue and derivatives orange. Each scheme has its own shade of both. */
const SHADES: Record<string, string> = { blue: "var(--value)", orange: "var(--gradient)" };
const LONG = 300;
const MOST_KEPT = 40;

const kept = new Map<string, Element>();

export function typeset(latex: string): Element {
  const formula = kept.get(latex) ?? typesetAnew(latex);
  kept.delete(latex);
  kept.set(latex, formula);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value as string);
  return formula;
}

function typesetAnew(latex: string): Element {
  const element = document.createElement("span");
  katex.render(`\\displaystyle ${breakable(latex)}`, element, {
    trust: false,
    strict: "ignore",
    throwOnError: false,
  });
  for (const { style } of element.querySelectorAll<HTMLElement>("[style*=color]")) {
    style.color = SHADES[style.color] ?? style.color;
  }
  for (const scripts of element.querySelectorAll(".msupsub")) flatten(scripts);
  return element;
}

/** KaTeX builds a table for a lone subscript or power. Shifted text is far quicker to lay out. */
function flatten(scripts: Element): void {
  const rows = scripts.querySelector(".vlist")?.children ?? [];
  const row = rows[0] as HTMLElement | undefined;
  const [strut, script] = (row?.children ?? []) as HTMLElement[];
  if (rows.length !== 1 || !row || !strut || !script) return;
  const drop = Number.parseFloat(row.style.top) + Number.parseFloat(strut.style.height);
  Object.assign(row.style, { top: "", verticalAlign: `${(-drop).toFixed(4)}em`, lineHeight: "0" });
  strut.remove();
  scripts.replaceWith(row);
}

/** KaTeX never breaks a line between \left and \right, so a long formula gets fixed brackets. */
function breakable(latex: string): string {
  if (latex.length < LONG) return latex;
  return latex.replaceAll("\\left(", "\\Bigl(").replaceAll("\\right)", "\\Bigr)");
}

/** KaTeX's spans differ only in class and style. One that is kept need not be built again. */
const isLikeSpan = (old: Node, wanted: Node): old is HTMLSpanElement =>
  old instanceof HTMLSpanElement &&
  wanted instanceof HTMLSpanElement &&
  old.className === wanted.className;

/** Makes an element's children like the model's, and leaves alone those that already are. */
export function patchChildren(shown: Node, model: Node): void {
  let old = shown.firstChild;
  for (let wanted = model.firstChild; wanted; wanted = wanted.nextSibling) {
    const next = old?.nextSibling ?? null;
    if (!old) shown.appendChild(wanted.cloneNode(true));
    else if (old instanceof Text && wanted instanceof Text) {
      if (old.data !== wanted.data) old.data = wanted.data;
    } else if (!old.isEqualNode(wanted)) {
      if (isLikeSpan(old, wanted)) {
        if (old.getAttribute("style") !== (wanted as Element).getAttribute("style")) {
          old.style.cssText = (wanted as HTMLElement).style.cssText;
        }
        patchChildren(old, wanted);
      } else old.replaceWith(wanted.cloneNode(true));
    }
    old = next;
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}
