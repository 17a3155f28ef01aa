import { useEffect, useRef } from "preact/hooks";
import type { Example } from "../api/types";
import { openFile } from "../session/files";
import { lesson } from "../session/lessons";
import { earlier, open, openExample } from "../session/work";
import { gallery } from "../state/catalogue";
import { program } from "../state/store";
import { Menu, MenuItem } from "../ui/Menu";
import { Prose } from "../ui/Prose";

export function ExamplesMenu() {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <Menu label="Examples">
        <MenuItem
          title="Open a file…"
          detail="Or drop one anywhere on the page."
          onChoose={() => picker.current?.click()}
        />
        <Earlier />
        <Course />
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

function Earlier() {
  const others = earlier.value.filter((session) => session.program !== program.value);
  if (others.length === 0) return null;
  const onOneLine = (text: string) =>
    text
      .trim()
      .slice(0, 120)
      .replace(/\s*\n\s*/g, "; ");
  return (
    <>
      <h2>Your earlier programs</h2>
      <div class="earlier">
        {others.map((session) => (
          <MenuItem
            key={session.program}
            title={<code>{onOneLine(session.program)}</code>}
            onChoose={() => open(session, "your earlier program", true)}
          />
        ))}
      </div>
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
  const chapters = [...new Set(examples.map(({ chapter }) => chapter))];
  const item = (example: Example, index: number) => (
    <MenuItem
      key={example.id}
      title={[<span class="lesson-number">{index + 1}</span>, " ", example.title]}
      detail={<Prose text={firstSentence(example.watch)} />}
      current={lesson.value?.id === example.id}
      onChoose={() => openExample(example)}
    />
  );
  return (
    <div class="course">
      {chapters.map((chapter) => (
        <section key={chapter}>
          <h2>{chapter}</h2>
          {examples.map((example, index) => example.chapter === chapter && item(example, index))}
        </section>
      ))}
    </div>
  );
}

const firstSentence = (text: string) => text.split(/(?<=[.?])\s/)[0] ?? "";
