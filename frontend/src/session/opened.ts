/** Follows the file that `tapewalk open` is watching. */
import { batch, effect } from "@preact/signals";
import { get } from "../api/client";
import { withoutNumbers } from "../state/edits";
import { canRerun, fileName, fileState } from "../state/home";
import { isRecord } from "../state/kept";
import { startRunner } from "../state/runner";
import { isSession, restore, type Session, snapshot } from "./session";
import { stored } from "./storage";

const PAUSE_MS = 400;

interface Opened {
  name: string;
  running: boolean;
  /** Left out while it is the one that the page knows. */
  run?: { number: number; recorded: boolean; session: Session };
}

const reloads = stored(
  "sessionStorage",
  "opened.",
  (value): value is Session => isRecord(value) && isSession(value),
);

let known = 0;

/** A changed number keeps the step. Any change keeps the tab and the folds. */
function showRun({ number, recorded, session }: NonNullable<Opened["run"]>): void {
  const isFirst = known === 0;
  const before = (isFirst ? reloads.read(fileName.value) : snapshot()) ?? session;
  const isAlike = withoutNumbers(before.program) === withoutNumbers(session.program);
  const options = recorded ? session.options : { ...session.options, ...before.options };
  known = number;
  batch(() => {
    canRerun.value = !recorded;
    restore({ ...before, ...session, options, step: isAlike ? before.step : undefined });
  });
  if (isFirst) startRunner();
}

export async function followFile(): Promise<void> {
  effect(() => {
    if (fileName.value) document.title = `${fileName.value} · Tapewalk`;
  });
  addEventListener("pagehide", () => known && reloads.write(fileName.value, snapshot()));
  for (;;) {
    const opened = await get<Opened>(`opened?known=${known}`).catch(() => null);
    fileState.value = !opened ? "gone" : opened.running ? "running" : "ran";
    if (opened) fileName.value = opened.name;
    if (opened?.run) showRun(opened.run);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}
