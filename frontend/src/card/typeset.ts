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
  return element;
}

/** KaTeX never breaks a line between \left and \right, so a long formula gets fixed brackets. */
function breakable(latex: string): string {
  if (latex.length < LONG) return latex;
  return latex.replaceAll("\\left(", "\\Bigl(").replaceAll("\\right)", "\\Bigr)");
}

/** Makes an element's children like the model's, and leaves alone those that already are. */
export function patchChildren(shown: Node, model: Node): void {
  let old = shown.firstChild;
  for (let wanted = model.firstChild; wanted; wanted = wanted.nextSibling) {
    const next = old?.nextSibling ?? null;
    if (!old) shown.appendChild(wanted.cloneNode(true));
    else if (old instanceof Text && wanted instanceof Text) {
      if (old.data !== wanted.data) old.data = wanted.data;
    } else if (!old.isEqualNode(wanted)) {
      if (old.cloneNode().isEqualNode(wanted.cloneNode())) patchChildren(old, wanted);
      else old.replaceWith(wanted.cloneNode(true));
    }
    old = next;
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}
