/** “Your programs”: whatever a person has edited stays here until they delete it. */
import { signal } from "@preact/signals";
import { isRecord } from "../state/kept";
import { notice } from "../state/notice";
import { isSession, type Session } from "./session";
import { newId, stored } from "./storage";

interface Saved {
  session: Session;
  /** When its text was last edited, in milliseconds. Not above 0 where that is unknown. */
  edited: number;
}

/** How the program on show stands to the saved ones. */
export interface Origin {
  /** The text as it was opened or last saved. Any other text has been edited. */
  text: string;
  /** Which saved program it is. A link or a lesson is none until it is edited. */
  id?: string;
  edited?: number;
  /** The storage refused it, so after a reload it is not there. */
  refused?: boolean;
}

export type SavedProgram = Saved & { id: string };

const CANNOT_SAVE = {
  text: "Your work cannot be saved: this browser’s storage is full or blocked. Delete some of “Your programs”, bookmark this page, or download the program under Export.",
};

const shelf = stored(
  "localStorage",
  "program.",
  (value): value is Saved =>
    isRecord(value) && isSession(value.session) && typeof value.edited === "number",
);

/** The last edited first, and each text once. */
export const programs = signal<SavedProgram[]>([]);

export function listPrograms(): void {
  const all = shelf.all().map(([id, saved]) => ({ id, ...saved }));
  const texts = new Set<string>();
  programs.value = all
    .sort((a, b) => b.edited - a.edited)
    .filter(({ session }) => !texts.has(session.program) && texts.add(session.program));
}

/** Returns whether the storage took it, and says so if it did not. */
export function shelve(id: string, saved: Saved): boolean {
  const taken = shelf.write(id, saved);
  if (!taken) notice.value = CANNOT_SAVE;
  afterChange();
  return taken;
}

function afterChange(): void {
  if (shelf.retry() && notice.peek() === CANNOT_SAVE) notice.value = null;
  listPrograms();
}

export const originOf = ({ id, edited, session }: SavedProgram): Origin => ({
  text: session.program,
  id,
  edited,
});

/** Whether another tab, or another entry in this tab's history, has edited the same program. */
export function editedElsewhere({ id, text }: Origin): boolean {
  const saved = id && shelf.read(id);
  return Boolean(saved && saved.session.program !== text);
}

/** Saves the session if it is somebody's work. A version edited elsewhere is never overwritten. */
export function saveProgram(session: Session, origin: Origin): Origin {
  const text = session.program;
  const exists = origin.id !== undefined && shelf.read(origin.id) !== null;
  if (text === origin.text && !exists && !origin.refused) return { text };
  const id = (exists && !editedElsewhere(origin) && origin.id) || newId();
  if (!text.trim()) {
    shelf.remove(id);
    afterChange();
    return { text };
  }
  const edited = text === origin.text ? (origin.edited ?? 0) : Date.now();
  return { text, id, edited, refused: !shelve(id, { session, edited }) };
}

export function deleteProgram({ id, session, edited }: SavedProgram): void {
  for (const [twin, saved] of shelf.all()) {
    if (saved.session.program === session.program) shelf.remove(twin);
  }
  afterChange();
  const undo = () => {
    notice.value = null;
    shelve(shelf.read(id) ? newId() : id, { session, edited });
  };
  notice.value = { text: "Deleted the program.", undo };
}
