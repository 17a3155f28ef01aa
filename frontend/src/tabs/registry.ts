import type { ComponentType } from "preact";
import { canRerun, hasServer, readOnly } from "../state/home";

export interface Tab {
  /** Its name in share links and lessons. */
  id: string;
  title: string;
  /** What it shows. A tab with this is in the menu, and in the row only while it is open. */
  inMenu?: string;
  /** It needs no other run of the program, so a pass that was recorded from PyTorch has it too. */
  ofOneRun?: boolean;
  /** It writes into the text. */
  edits?: boolean;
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
    inMenu: "Every output by every input, and the Hessian.",
    load: async () => (await import("../views/Jacobian")).Jacobian,
  },
  {
    id: "train",
    title: "Train",
    edits: true,
    load: async () => (await import("../views/Train")).Train,
  },
  {
    id: "cost",
    title: "Cost",
    ofOneRun: true,
    inMenu: "The memory and the arithmetic that the gradient takes.",
    load: async () => (await import("../cost/Cost")).Cost,
  },
  {
    id: "traces",
    title: "Traces",
    ofOneRun: true,
    inMenu: "The textbook’s table: the forward trace beside the derivative’s.",
    load: async () => (await import("../card/Traces")).Traces,
  },
  {
    id: "sizes",
    title: "Sizes",
    ofOneRun: true,
    inMenu: "How large the gradient is along the tape.",
    load: async () => (await import("../views/Sizes")).Sizes,
  },
];

export const isOffered = ({ ofOneRun, edits }: Tab) =>
  hasServer && (canRerun.value || ofOneRun) && !(edits && readOnly);
