import { useEffect } from "preact/hooks";
import { chooseFile } from "../session/files";
import { deleteProgram, listPrograms, programs, type SavedProgram } from "../session/programs";
import { open, openSaved } from "../session/work";
import { gallery } from "../state/catalogue";
import { program } from "../state/store";
import { view } from "../state/view";
import { Menu, MenuItem } from "../ui/Menu";

/** It appears with the first edit, which shows where the work has gone. */
export function YourPrograms() {
  if (programs.value.length === 0 || view === "embed") return null;
  return (
    <Menu label="Your programs">
      <MenuItem title="New program" onChoose={() => open({ program: "" }, "a new program")} />
      <MenuItem title="Open a file…" onChoose={chooseFile} />
      <h2>Kept in this browser until you delete them</h2>
      <List />
    </Menu>
  );
}

function List() {
  useEffect(() => {
    listPrograms();
    gallery.load();
  }, []);
  return (
    <ul class="saved-programs">
      {programs.value.map((saved) => (
        <li key={saved.id}>
          <MenuItem
            title={<code>{onOneLine(saved.session.program)}</code>}
            detail={describe(saved)}
            current={saved.session.program === program.value}
            onChoose={() => openSaved(saved)}
          />
          <button
            type="button"
            class="link"
            aria-label={`Delete ${onOneLine(saved.session.program)}`}
            onClick={() => deleteProgram(saved)}
          >
            Delete
          </button>
        </li>
      ))}
    </ul>
  );
}

/** Imports are much the same in every program, so they do not help to tell one from another. */
const onOneLine = (text: string) =>
  (text.replace(/^\s*(import|from) .*/gm, "").trim() || text.trim())
    .slice(0, 120)
    .replace(/\s*\n\s*/g, "; ");

function describe({ session, edited }: SavedProgram): string {
  const source = gallery.items.value.find(({ id }) => id === session.example);
  const when = new Date(edited).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  return [edited > 0 && when, source && `from “${source.title}”`].filter(Boolean).join(", ");
}
