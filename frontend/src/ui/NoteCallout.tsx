import type { ComponentChildren } from "preact";
import type { Note } from "../api/types";
import { pointedNode } from "../state/store";
import { Prose } from "./Prose";

interface Props {
  note: Note;
  tag: "li" | "p";
  children?: ComponentChildren;
}

const WARNINGS = ["diverged", "diverging"];

/** Pointing at a note lights its node. */
export function NoteCallout({ note: { code, message, node, span }, tag: Tag, children }: Props) {
  return (
    <Tag
      class={WARNINGS.includes(code) ? "callout error" : "callout"}
      onPointerEnter={() => (pointedNode.value = node ?? null)}
      onPointerLeave={() => (pointedNode.value = null)}
    >
      {span && <strong>Line {span.line}: </strong>}
      <Prose text={message} /> {children}
    </Tag>
  );
}
