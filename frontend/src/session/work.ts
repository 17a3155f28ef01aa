/** Opening programs and saving them, so that typed work is never lost. */
import { effect, signal } from "@preact/signals";
import type { Example } from "../api/types";
import { gallery } from "../state/catalogue";
import { withoutNumbers } from "../state/edits";
import { notice } from "../state/notice";
import { program } from "../state/store";
import { STARTER, sessionOf } from "./lessons";
import { fromFragment, isShareFragment, toFragment } from "./link";
import { exampleId, isSession, restore, type Session, snapshot } from "./session";
import { stored } from "./storage";

const SAVE_PAUSE_MS = 250;
const MAX_EARLIER = 12;

interface TabState {
  fragment: string;
  session: Session;
  borrowed: string | null;
}

const autosave = stored("localStorage", "work", isSession);
const shelf = stored(
  "localStorage",
  "earlier",
  (value): value is Session[] => Array.isArray(value) && value.every(isSession),
);
// The address lags a moment behind the work, so a reload prefers what this tab left here.
const thisTab = stored("sessionStorage", "tab", (value): value is TabState =>
  isSession((value as TabState | null)?.session),
);

/** Typed programs that something else has replaced, newest first. */
export const earlier = signal<Session[]>(shelf.read() ?? []);

/** The text of a link or a lesson. Until it is edited it is not work, and is not autosaved. */
let borrowed: string | null = null;
/** The program that this tab last read from the autosave or wrote to it. */
let ownSaved: string | null = null;
/** The session as it was on arrival. The address is left alone until that changes. */
let arrival = "";
let addressUpdates = 0;

function shelve(session: Session): boolean {
  if (!session.program.trim() || session.program === STARTER.program) return true;
  const others = [...earlier.value, ...(shelf.read() ?? [])];
  const byText = new Map([session, ...others].reverse().map((one) => [one.program, one]));
  const texts = new Set([session, ...others].map((one) => one.program));
  earlier.value = [...texts].slice(0, MAX_EARLIER).flatMap((text) => byText.get(text) ?? []);
  return shelf.write(earlier.value);
}

function save(): void {
  const session = snapshot();
  thisTab.write({ fragment: location.hash, session, borrowed });
  if (session.program === borrowed) return;
  const old = autosave.read();
  // What was saved before a link was opened, or by another tab, is set aside and not overwritten.
  const foreign = old && old.program !== ownSaved && old.program !== session.program;
  if (foreign && !shelve(old)) return;
  if (autosave.write(session)) ownSaved = session.program;
}

/** Puts the session into the address, and returns the fragment. */
export async function updateAddress(): Promise<string> {
  const [before, update] = [location.hash, ++addressUpdates];
  const fragment = await toFragment(snapshot());
  // Packing takes time, in which the work may have moved on or another link been pasted.
  if (update === addressUpdates && location.hash === before)
    history.replaceState(null, "", fragment);
  arrival = "";
  return fragment;
}

/** Replaces the program on show. `typed` says that the new one is the student's own work. */
export function open(session: Session, title: string, typed = false): void {
  const [before, borrowedBefore] = [snapshot(), borrowed];
  // Sliding a lesson's numbers is not work: a whole course of that would push real work off the shelf.
  const wasWork = ![borrowed ?? "", STARTER.program]
    .map(withoutNumbers)
    .includes(withoutNumbers(before.program));
  const undo = () => {
    if (program.value !== borrowed) shelve(snapshot());
    restore(before);
    [borrowed, notice.value] = [borrowedBefore, null];
  };
  notice.value = { text: `Opened ${title}.`, undo };
  if (wasWork) {
    save();
    shelve(before);
  }
  restore(session);
  borrowed = typed ? null : program.value;
}

export const openExample = (example: Example) => open(sessionOf(example), `“${example.title}”`);

/** What the fragment asks for, if anything. A bad link gets a message. */
async function readLink(fragment: string): Promise<Session | null> {
  const id = new URLSearchParams(fragment.slice(1)).get("example");
  let problem: string;
  if (id !== null) {
    await gallery.load();
    const example = gallery.items.value.find((one) => one.id === id);
    if (example) return sessionOf(example);
    problem = gallery.failed.value
      ? "The lesson cannot be opened, because the server cannot be reached."
      : `This server has no lesson called “${id}”.`;
  } else if (isShareFragment(fragment)) {
    const read = await fromFragment(fragment);
    if (typeof read === "object") return read;
    problem =
      read === "newer"
        ? "This link was made by a newer version of Tapewalk, and cannot be opened here."
        : "This link is damaged or cut off. Ask for it again, and copy all of it.";
  } else {
    return null;
  }
  notice.value = { text: `${problem} Your own program is unchanged.` };
  return null;
}

/** Restores what the address or the autosave holds, and saves every change from then on. */
export async function resumeWork(): Promise<void> {
  const [saved, left] = [autosave.read(), thisTab.read()];
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const returning = visit?.type === "reload" || isShareFragment(location.hash);
  const reloaded = returning && left?.fragment === location.hash ? left : null;
  const linked = reloaded ? null : await readLink(location.hash);
  restore(reloaded?.session ?? linked ?? saved ?? { program: STARTER.program });
  if (saved?.program === program.value) ownSaved = saved.program;
  borrowed = reloaded ? reloaded.borrowed : linked && ownSaved === null ? program.value : null;
  if (saved && linked && ownSaved === null) shelve(saved);
  arrival = JSON.stringify(snapshot());

  effect(() => {
    if (exampleId.value) gallery.load();
  });
  effect(() => {
    if (JSON.stringify(snapshot()) === arrival) return;
    arrival = "";
    const timer = setTimeout(() => {
      save();
      updateAddress();
    }, SAVE_PAUSE_MS);
    return () => clearTimeout(timer);
  });
  addEventListener("pagehide", () => arrival || save());
  addEventListener("hashchange", async ({ newURL }) => {
    const session = await readLink(new URL(newURL).hash);
    if (session) open(session, "the link");
  });
}
