import { useEffect } from "preact/hooks";
import type { Example } from "../api/types";
import { chooseFile } from "../session/files";
import { lesson, lessonsDone } from "../session/lessons";
import { openExample } from "../session/work";
import { gallery } from "../state/catalogue";
import { Menu, MenuItem } from "../ui/Menu";
import { Prose } from "../ui/Prose";

export function CourseMenu() {
  return (
    <Menu label="Course">
      <div class="course-progress">
        <Progress />
        <MenuItem title="Open a file…" onChoose={chooseFile} />
      </div>
      <Lessons />
    </Menu>
  );
}

const isDone = ({ id }: Example) => lessonsDone.value.has(id);

function Progress() {
  const course = gallery.items.value;
  const done = course.filter(isDone).length;
  const next = course.find((example) => !isDone(example));
  if (course.length === 0) return null;
  return (
    <>
      {next && (
        <MenuItem
          title={
            <b>{`${done ? "Go on with" : "Start with"} lesson ${course.indexOf(next) + 1} →`}</b>
          }
          onChoose={() => openExample(next)}
        />
      )}
      <label class="row muted">
        <progress max={course.length} value={done} />
        {done} of {course.length} lessons done
      </label>
    </>
  );
}

function Lessons() {
  useEffect(() => void gallery.load(), []);
  const course = gallery.items.value;
  if (course.length === 0) {
    const text = gallery.failed.value ? "The server cannot be reached." : "Loading…";
    return <p class="menu-text muted">{text}</p>;
  }
  const item = (example: Example, index: number) => (
    <MenuItem
      key={example.id}
      title={[
        <span class="lesson-number">{index + 1}</span>,
        " ",
        example.title,
        isDone(example) && <span class="lesson-done"> ✓ done</span>,
      ]}
      detail={<Prose text={firstSentence(example.watch)} />}
      current={lesson.value?.id === example.id}
      onChoose={() => openExample(example)}
    />
  );
  return (
    <div class="course">
      {[...new Set(course.map(({ chapter }) => chapter))].map((chapter) => (
        <section key={chapter}>
          <h2>{chapter}</h2>
          {course.map((example, index) => example.chapter === chapter && item(example, index))}
        </section>
      ))}
    </div>
  );
}

const firstSentence = (text: string) => text.split(/(?<=[.?])\s/)[0] ?? "";
