import type { ComponentType } from "preact";

export interface Tab {
  /** Its name in share links and lessons. */
  id: string;
  title: string;
  /** Opened from elsewhere, and listed only while it is open. */
  unlisted?: boolean;
  /** Called when the tab is first opened, so that its code is not part of the first load. */
  load: () => Promise<ComponentType>;
}

/** The tabs after Tape, in order. */
export const TABS: Tab[] = [];
