/** Version 1 of the storage kept one autosave, `work`, and a list of `earlier` programs. */
import { programs, shelve } from "./programs";
import { isSession } from "./session";
import { newId, stored } from "./storage";

const version1 = stored("localStorage", "", (value): value is unknown => value !== null, 1);

/** Moves them into “Your programs”, in their order. They stay where they are until all have moved. */
export function migrateStorage(): void {
  const sessions = [version1.read("work"), version1.read("earlier")].flat().filter(isSession);
  const listed = new Set(programs.value.map(({ session }) => session.program));
  const moved = sessions.map(
    (session, age) => listed.has(session.program) || shelve(newId(), { session, edited: -age }),
  );
  if (moved.every(Boolean)) for (const name of ["work", "earlier"]) version1.remove(name);
}
