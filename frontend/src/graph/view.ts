/** How the drawing is asked for: its style, its room, and the folds that were opened or shut. */

import { computed, signal } from "@preact/signals";
import { isRecord, kept } from "../state/kept";

/** As the API takes: the oldest choices beyond these are forgotten. */
const MOST_CHOICES = 200;
const MOST_KEY_LENGTH = 20;

export const chosenStyle = kept<"auto" | "boxes" | "circuit">("style", "auto", [
  "boxes",
  "circuit",
]);

/** By a fold's key, or by a range of nodes such as "40-59". A later entry wins. */
const folds = kept<Record<string, boolean>>(
  "folds",
  {},
  (value) =>
    isRecord(value) &&
    Object.keys(value).length <= MOST_CHOICES &&
    Object.entries(value).every(
      ([key, isOpen]) => key.length <= MOST_KEY_LENGTH && typeof isOpen === "boolean",
    ),
);

/** The width and height, in the drawing's own pixels, that can be shown with readable text. */
export const room = signal<[number, number]>([1080, 320]);

/** False where there is no server to draw again, and then the style and the folds stay. */
export const canRedraw = signal(true);

/** The fields of a request that concern only its drawing. */
export const drawingFields = computed(() => ({
  style: chosenStyle.value,
  room: room.value,
  folds: folds.value,
}));

export function setFold(key: string, isOpen: boolean): void {
  const others = Object.entries(folds.peek()).filter(([other]) => other !== key);
  folds.value = Object.fromEntries([...others, [key, isOpen]].slice(-MOST_CHOICES));
}
