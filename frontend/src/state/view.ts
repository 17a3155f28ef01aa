import { signal } from "@preact/signals";
import { tab } from "./store";

const asked = new URLSearchParams(location.search).get("view");

/** `?view=embed` is for an iframe in course notes, and `?view=present` for a projector. */
export const view = asked === "embed" || asked === "present" ? asked : "full";

/** Whether the parts that a phone, an embed or a presentation leaves out are on show. */
export const showingMore = signal(false);

export function showTab(id: string): void {
  tab.value = id;
  showingMore.value = true;
}
