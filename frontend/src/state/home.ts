/** The same page is served by `tapewalk serve`, served by `tapewalk open`, and saved as one file. */
import { signal } from "@preact/signals";

const stated = document.documentElement.dataset.home;
export const home = stated === "opened" || stated === "file" ? stated : "server";

/** The text is a file's, or a saved walk's. */
export const readOnly = home !== "server";
export const hasServer = home !== "file";

/** False for a recording, which cannot be run in another mode or with other numbers. */
export const canRerun = signal(home === "server");

/** The name of the file that is on show. */
export const fileName = signal("");
/** Where `tapewalk open` stands with that file. */
export const fileState = signal<"running" | "ran" | "gone">(home === "opened" ? "running" : "ran");
