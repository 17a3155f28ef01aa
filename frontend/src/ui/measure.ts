import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export const pixelsInRem = () =>
  Number.parseFloat(getComputedStyle(document.documentElement).fontSize);

/** An element's width or height in pixels, kept up to date. It is 0 until the first layout. */
export function useLength(
  element: RefObject<HTMLElement | null>,
  side: "width" | "height",
): number {
  const [length, setLength] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setLength(entry?.contentRect[side] ?? 0));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return length;
}
