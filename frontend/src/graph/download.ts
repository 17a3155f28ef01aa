import { step } from "../state/store";
import { download } from "../ui/download";
import { shownPicture } from "./shown";

// The largest canvas that every browser will make.
const MOST_PIXELS = 16_000_000;
const LONGEST_SIDE = 16_000;

/** Saves the drawing as it is at the current step. */
export async function downloadDrawing(format: "svg" | "png"): Promise<void> {
  const picture = shownPicture.value;
  if (!picture) return;
  const name = `tapewalk-step-${step.value}.${format}`;
  const svg = new Blob([selfContained(picture.svg)], { type: "image/svg+xml" });
  download(name, format === "svg" ? svg : await rasterise(svg, picture.size));
}

/** Writes the drawing's own rules and colours into its elements, as drawing/style.py does. */
function selfContained(svg: SVGSVGElement): string {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  const sheet = copy.querySelector("style")?.textContent ?? "";
  for (const unwanted of copy.querySelectorAll("style, metadata")) unwanted.remove();
  const [palette, ...rules] = [...sheet.matchAll(/(.+?)\{(.+?)\}/g)].map(
    ([, selector = "", body = ""]) => ({
      selector,
      looks: body.split(";").map((d) => d.split(":")),
    }),
  );
  const colours = Object.fromEntries(palette?.looks.map(([n, c]) => [`var(${n})`, c]) ?? []);
  const holder = document.createDocumentFragment();
  holder.append(copy);
  for (const { selector, looks } of rules) {
    for (const element of holder.querySelectorAll(selector)) {
      for (const [name = "", value = ""] of looks) {
        element.setAttribute(name, colours[value] ?? value.replace(/px$/, ""));
      }
    }
  }
  return new XMLSerializer().serializeToString(copy);
}

async function rasterise(svg: Blob, size: { width: number; height: number }): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const scale = Math.min(
    2,
    LONGEST_SIDE / Math.max(size.width, size.height),
    Math.sqrt(MOST_PIXELS / (size.width * size.height)),
  );
  const canvas = new OffscreenCanvas(Math.ceil(size.width * scale), Math.ceil(size.height * scale));
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}
