/** A card never needs scrolling: it is drawn more and more tightly until it fits its panel. */
import { createContext, type RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { pointedCell } from "./pointing";

export interface Density {
  /** Of the type. */
  scale: number;
  /** Less padding, and a digit fewer where the numbers are rounded anyway. */
  isTight?: boolean;
  /** Side matters shrink to a line: the running total to one cell, the glossary to a button. */
  isBrief?: boolean;
  /** Which arrays are pictures and not digits. */
  pictured?: "operands" | "all";
  /** Of the arrays, only the answer is left. */
  isBare?: boolean;
  /** Characters. A longer formula is plain text, which is lower and can break anywhere. */
  longestTypeset?: number;
  /** In em. */
  pictureHeight: number;
}

const tight = { isTight: true, pictureHeight: 7 };
const brief = { ...tight, isBrief: true, longestTypeset: 140 };
export const ROOMY: Density = { scale: 1, pictureHeight: 7.5 };
const DENSITIES: Density[] = [
  ROOMY,
  { ...tight, scale: 0.93 },
  { ...brief, scale: 0.93, pictureHeight: 6 },
  { ...brief, scale: 0.8, pictureHeight: 6 },
  { ...brief, scale: 0.9, pictureHeight: 6, pictured: "operands" },
  { ...brief, scale: 0.8, pictureHeight: 5, pictured: "operands" },
  { ...brief, scale: 0.9, pictureHeight: 6, pictured: "all" },
  { ...brief, scale: 0.8, pictureHeight: 4.5, pictured: "all" },
  { ...brief, scale: 0.7, pictureHeight: 3, pictured: "all", longestTypeset: 36 },
  { ...brief, scale: 0.7, pictureHeight: 3, pictured: "all", longestTypeset: 36, isBare: true },
];

/** For grids. The other parts take it as a prop, or they would be drawn after the measuring. */
export const CardDensity = createContext(ROOMY);

const overflows = (panel: Element) =>
  panel.scrollHeight > panel.clientHeight || panel.scrollWidth > panel.clientWidth;

/** Starts again from the roomiest whenever one of `causes` changes, or the panel's size does. */
export function useFit(card: RefObject<HTMLElement | null>, causes: unknown[]): Density {
  const [, redraw] = useState({});
  const fit = useRef({ level: 0, causes });
  if (causes.some((cause, place) => cause !== fit.current.causes[place])) {
    fit.current = { level: 0, causes };
  }
  const panelOf = () => card.current?.closest<HTMLElement>(".card-panel");

  function tighten() {
    const panel = panelOf();
    // Nothing may move under the pointer.
    if (!panel || pointedCell.peek() || fit.current.level === DENSITIES.length - 1) return;
    if (!overflows(panel)) return;
    fit.current.level++;
    redraw({});
  }

  // Measuring lays the page out, so it waits until the other parts have been drawn too.
  useLayoutEffect(() => queueMicrotask(tighten));
  useLayoutEffect(() => {
    const panel = panelOf();
    if (!panel || !card.current) return;
    let room = [panel.offsetWidth, panel.offsetHeight];
    // On a phone the panel is as tall as the card, so only its width is room.
    const observer = new ResizeObserver(() => {
      const [width, height = 0] = room;
      room = [panel.offsetWidth, panel.offsetHeight];
      const hasSlack = panel.offsetHeight > height && fit.current.level > 0;
      if (panel.offsetWidth === width && !hasSlack) return tighten();
      fit.current.level = 0;
      redraw({});
    });
    observer.observe(panel);
    observer.observe(card.current);
    return () => observer.disconnect();
  }, [card.current]);
  return DENSITIES[fit.current.level] ?? ROOMY;
}
