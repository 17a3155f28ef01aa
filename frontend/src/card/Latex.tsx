import { useLayoutEffect, useRef } from "preact/hooks";
import { patchChildren, typeset } from "./typeset";

export function Latex({ latex }: { latex: string }) {
  const ref = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const formula = typeset(latex);
    // A card that is only being rehearsed is not in the page.
    if (ref.current?.isConnected) patchChildren(ref.current, formula);
  }, [latex]);
  return <span class="latex" ref={ref} />;
}
