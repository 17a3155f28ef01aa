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
export const TABS: Tab[] = [
  { id: "paths", title: "Paths", load: async () => (await import("../views/Paths")).Paths },
  { id: "check", title: "Check", load: async () => (await import("../views/Check")).Check },
  {
    id: "jacobian",
    title: "Jacobian",
    load: async () => (await import("../views/Jacobian")).Jacobian,
  },
  { id: "train", title: "Train", load: async () => (await import("../views/Train")).Train },
  {
    id: "sizes",
    title: "Sizes",
    unlisted: true,
    load: async () => (await import("../views/Sizes")).Sizes,
  },
];
