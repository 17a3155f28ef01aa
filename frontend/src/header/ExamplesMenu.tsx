import { useEffect, useRef } from "preact/hooks";
import type { Example } from "../api/types";
import { openFile } from "../session/files";
import { lesson, sessionOf } from "../session/lessons";
import { earlier, open } from "../session/work";
import { gallery } from "../state/catalogue";
import { program } from "../state/store";
import { Menu, MenuItem } from "../ui/Menu";

export const openExample = (example: Example) => open(sessionOf(example), `“${example.title}”`);

export function ExamplesMenu() {
  const picker = useRef<HTMLInputElement>(null);
  const others = earlier.value.filter((session) => session.program !== program.value);
  return (
    <>
      <Menu label="Examples">
        <MenuItem
          title="Open a file…"
          detail="Or drop one anywhere on the page."
          onChoose={() => picker.current?.click()}
        />
        <Course />
        {others.length > 0 && <h2>Your earlier programs</h2>}
        {others.map((session) => (
          <MenuItem
            key={session.program}
            title={
              <code>
                {session.program
                  .trim()
                  .slice(0, 120)
                  .replace(/\s*\n\s*/g, "; ")}
              </code>
            }
            onChoose={() => open(session, "your earlier program", true)}
          />
        ))}
      </Menu>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={async ({ currentTarget: input }) => {
          if (input.files?.[0]) await openFile(input.files[0]);
          input.value = "";
        }}
      />
    </>
  );
}

function Course() {
  useEffect(() => void gallery.load(), []);
  const examples = gallery.items.value;
  if (examples.length === 0) {
    const text = gallery.failed.value ? "The server cannot be reached." : "Loading…";
    return <p class="menu-text muted">{text}</p>;
  }
  return (
    <>
      {examples.map((example, index) => [
        example.chapter !== examples[index - 1]?.chapter && <h2>{example.chapter}</h2>,
        <MenuItem
          key={example.id}
          title={[<span class="lesson-number">{index + 1}</span>, " ", example.title]}
          current={lesson.value?.id === example.id}
          onChoose={() => openExample(example)}
        />,
      ])}
    </>
  );
}
