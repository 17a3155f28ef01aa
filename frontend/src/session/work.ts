/**
 * Opening programs and saving them. Each entry in a tab's history keeps its own work, so a reload,
 * Back and Forward all come back to it, whatever other tabs do.
 */
import { batch, effect } from "@preact/signals";
import type { Example } from "../api/types";
import { gallery } from "../state/catalogue";
import { isRecord } from "../state/kept";
import { notice } from "../state/notice";
import { STARTER, sessionOf } from "./lessons";
import { readLink, toFragment } from "./link";
import { migrateStorage } from "./migration";
import {
  editedElsewhere,
  listPrograms,
  type Origin,
  originOf,
  programs,
  type SavedProgram,
  saveProgram,
} from "./programs";
import { exampleId, isSession, restore, type Session, snapshot } from "./session";
import { newId, stored } from "./storage";

const SAVE_PAUSE_MS = 250;

interface Work {
  session: Session;
  /** Left out for a link or a lesson that has just been opened. */
  origin?: Origin;
}

// `history.state` holds only the id: by the time Back is heard of, it is too late to write there.
const entries = stored(
  "sessionStorage",
  "entry.",
  (value): value is Work => isRecord(value) && isSession(value.session),
);

// A reload loses `history.state` if the address changes while it is under way.
const lastEntry = stored("sessionStorage", "last-entry", (value) => typeof value === "string");

let entry = "";
let origin: Origin = { text: "" };
/** These count, so that the slower of two that overlap can give way. */
let [addressUpdates, navigations] = [0, 0];

function save(): Work {
  const session = snapshot();
  origin = saveProgram(session, origin);
  // If the storage is full, an older copy there would hide the address, which has the work too.
  if (!entries.write(entry, { session, origin })) entries.unstore(entry);
  lastEntry.write("", entry);
  return { session, origin };
}

function enter(work: Work): void {
  restore(work.session);
  origin = work.origin ?? { text: snapshot().program };
  save();
}

/** Puts the session into the address, and returns the fragment. */
export async function updateAddress(): Promise<string> {
  const update = ++addressUpdates;
  const packed = entry;
  const fragment = await toFragment(snapshot());
  // Packing takes time, in which the work may have moved on or another link been pasted.
  if (update === addressUpdates && history.state?.entry === packed) {
    history.replaceState(history.state, "", fragment);
  }
  return fragment;
}

function startEntry(how: "pushState" | "replaceState"): void {
  entry = newId();
  history[how]({ entry }, "");
}

function replaceWork(work: Work, title: string, how: "pushState" | "replaceState"): void {
  const before = save();
  const undo = () => {
    notice.value = null;
    save();
    enter(before);
  };
  notice.value = { text: `Opened ${title}.`, undo };
  startEntry(how);
  enter(work);
}

/** Shows another program, with the one on show a press of Back away. */
export const open = (session: Session, title: string) =>
  replaceWork({ session }, title, "pushState");

/** As `open`, for text that is a person's own work from the start. */
export const openAsOwn = (session: Session, title: string) =>
  replaceWork({ session, origin: { text: "" } }, title, "pushState");

export const openSaved = (saved: SavedProgram) =>
  replaceWork({ session: saved.session, origin: originOf(saved) }, "your program", "pushState");

export const openExample = (example: Example) => open(sessionOf(example), `“${example.title}”`);

/** Called before all of the text is replaced: what comes next is saved as another program. */
export function startNewProgram(): void {
  origin = { text: save().session.program };
}

/** Back, Forward, or a link pasted into the address of the open page. */
async function followHistory(): Promise<void> {
  const navigation = ++navigations;
  save();
  const known = entries.read(history.state?.entry);
  if (known) {
    entry = history.state.entry;
    batch(() => {
      notice.value = null;
      enter(known);
    });
    return;
  }
  const left = entry;
  const session = await readLink(location.hash);
  if (navigation !== navigations || entry !== left) return;
  if (session) return replaceWork({ session }, "the link", "replaceState");
  startEntry("replaceState");
  save();
}

async function workOnArrival(): Promise<Work> {
  const known = entries.read(history.state?.entry);
  if (known) return known;
  const linked = await readLink(location.hash);
  if (linked) return { session: linked };
  const [latest] = programs.value;
  if (latest) return { session: latest.session, origin: originOf(latest) };
  return { session: { program: STARTER.program } };
}

/** Restores this tab's work, or the link's, or the last edited, and saves every change. */
export async function resumeWork(): Promise<void> {
  listPrograms();
  migrateStorage();
  const [arrived] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  if (arrived?.type === "reload" && !history.state) {
    history.replaceState({ entry: lastEntry.read("") }, "");
  }
  const work = await workOnArrival();
  entry = history.state?.entry ?? "";
  if (!entry) startEntry("replaceState");
  enter(work);

  // The address is left as it was typed until something changes.
  let arrival = JSON.stringify(snapshot());
  effect(() => {
    if (JSON.stringify(snapshot()) === arrival) return;
    arrival = "";
    const timer = setTimeout(() => {
      save();
      updateAddress();
    }, SAVE_PAUSE_MS);
    return () => clearTimeout(timer);
  });
  effect(() => {
    if (exampleId.value) gallery.load();
  });
  addEventListener("popstate", followHistory);
  // A phone may end a hidden page without a `pagehide`.
  for (const leaving of ["pagehide", "visibilitychange"]) addEventListener(leaving, save);
  addEventListener("storage", () => (editedElsewhere(origin) ? save() : listPrograms()));
}
