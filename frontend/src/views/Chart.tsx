import { type PlotOptions, plot, type ScaleOptions } from "@observablehq/plot";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatNumber } from "../ui/format";
import { pixelsInRem, useLength } from "../ui/measure";

export const VALUE = "var(--value)";
export const GRADIENT = "var(--gradient-line)";
export const MUTED = "var(--muted)";
export const DASHED = "5,4";
export const MARGINS = { marginLeft: 52, marginRight: 18, marginTop: 22, marginBottom: 32 };

interface ChartProps {
  /** What the picture shows, for someone who cannot see it. */
  label: string;
  /** In rem: what stands above it in its panel. It takes the height that is left, within limits. */
  above: number;
  options: PlotOptions;
  children?: ComponentChildren;
}

/** An Observable Plot as wide as its place. It is drawn in rem, so it grows with the page's type. */
export function Chart({ label, above, options, children }: ChartProps) {
  const holder = useRef<HTMLDivElement>(null);
  const [width, height] = [useLength(holder, "width"), useLength(holder, "height")];

  useLayoutEffect(() => {
    if (!width || !height) return;
    const zoom = pixelsInRem() / 16;
    const picture = plot({
      width: width / zoom,
      height: height / zoom,
      ...MARGINS,
      style: { font: "11.5px var(--font)", width: "100%", height: "100%", overflow: "visible" },
      ...options,
    });
    picture.ariaHidden = "true";
    holder.current?.replaceChildren(picture);
  }, [width, height, options]);

  return (
    <figure class="chart">
      <div ref={holder} role="img" aria-label={label} style={{ "--above": `${above}rem` }} />
      {children && <figcaption class="caption">{children}</figcaption>}
    </figure>
  );
}

export const tickFormat = (tick: number) => formatNumber(tick, false);

/** A log scale round positive `values`, with a few whole powers of ten as its ticks. */
export function logScale(values: number[], label: string): ScaleOptions {
  const powers = values.map(Math.log10);
  const low = Math.max(-323, Math.floor(powers.reduce((a, b) => Math.min(a, b))));
  const high = Math.min(308, Math.ceil(powers.reduce((a, b) => Math.max(a, b), low + 1)));
  const stride = Math.ceil((high - low) / 5);
  const ticks = [];
  for (let power = high; power >= low; power -= stride) ticks.push(Number(`1e${power}`));
  const domain = [Number(`1e${low}`), Number(`1e${high}`)];
  return { type: "log", label, domain, ticks, tickFormat, grid: true, labelArrow: "none" };
}

/** A sample of a curve's line, for a caption. */
export function Key({ dashed, color }: { dashed?: boolean; color: string }) {
  return <span class="key" style={{ borderTop: `2px ${dashed ? "dashed" : "solid"} ${color}` }} />;
}
