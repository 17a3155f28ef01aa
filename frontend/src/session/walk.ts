/** A walk in one file: this page, with the replies that it needs packed into it. */
import { answerWith } from "../api/client";
import type { ProgramRequest } from "../api/types";
import { shownSvg } from "../graph/shown";
import { canRedraw } from "../graph/view";
import { fileName } from "../state/home";
import { notice } from "../state/notice";
import * as store from "../state/store";
import { download } from "../ui/download";
import { restore, type Session, snapshot } from "./session";

const SLOT = "<!-- walk -->";

/** `tapewalk/walk.py` writes the same. */
interface Walk {
  title: string;
  session: Session;
  /** The body of the reply to `trace`, which may be an error's. */
  reply: object;
  /** With a fault on, the reply without it. */
  correct?: object | null;
}

const through = (data: BlobPart, stream: GenericTransformStream) =>
  new Response(new Blob([data]).stream().pipeThrough(stream));

export async function openWalk(): Promise<void> {
  const packed = document.getElementById("walk")?.textContent ?? "";
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const walk: Walk = await through(bytes, new DecompressionStream("gzip")).json();
  answerWith((request: ProgramRequest) => (!request.fault && walk.correct) || walk.reply);
  canRedraw.value = false;
  fileName.value = walk.title;
  if (walk.title) document.title = `${walk.title} · Tapewalk`;
  restore(walk.session);
}

export async function downloadWalk(): Promise<void> {
  const [trace, error] = [store.trace.value, store.error.value];
  const failure = error && { error: { ...error, message: error.message, partial: undefined } };
  const { program, options, step, settings } = snapshot();
  const walk: Walk = {
    title: fileName.value,
    session: { program, options, step, settings },
    reply: { ...trace, ...failure, svg: shownSvg.value },
    correct: store.correctTrace.value,
  };
  const template = await fetch("walk.txt").then(
    (response) => (response.ok ? response.text() : null),
    () => null,
  );
  if (!template) {
    notice.value = { text: "The walk was not saved: the server cannot be reached." };
    return;
  }
  const bytes = await through(JSON.stringify(walk), new CompressionStream("gzip")).arrayBuffer();
  const packed = btoa(Array.from(new Uint8Array(bytes), (n) => String.fromCharCode(n)).join(""));
  download(
    `${fileName.value.replace(/\.\w+$/, "") || "walk"}.html`,
    template.replace(SLOT, packed),
  );
}
