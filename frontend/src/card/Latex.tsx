import katex from "katex";
import "katex/dist/katex.css";
import { useLayoutEffect, useRef } from "preact/hooks";

/** The API colours values blue and derivatives orange. Each scheme has its own shade of both. */
const SHADES: Record<string, string> = { blue: "var(--value)", orange: "var(--gradient)" };

const LONG = 300;

/** KaTeX never breaks a line between \left and \right, so a long formula gets fixed brackets. */
function breakable(latex: string): string {
  if (latex.length < LONG) return latex;
  return latex.replaceAll("\\left(", "\\Bigl(").replaceAll("\\right)", "\\Bigr)");
}

export function Latex({ latex }: { latex: string }) {
  const ref = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    katex.render(`\\displaystyle ${breakable(latex)}`, element, {
      trust: false,
      strict: "ignore",
      throwOnError: false,
    });
    for (const { style } of element.querySelectorAll<HTMLElement>("[style*=color]")) {
      style.color = SHADES[style.color] ?? style.color;
    }
  }, [latex]);
  return <span class="latex" ref={ref} />;
}
