import { notice } from "../state/notice";
import { codeCells, isNotebook } from "./notebook";
import { FIRST_PASS } from "./passes";
import { openAsOwn } from "./work";

/** Far more than a program may hold, so that a film dropped by mistake is never read. */
const MAX_MEGABYTES = { program: 2, notebook: 50 };

async function openFile(file: File): Promise<void> {
  const kind = isNotebook(file.name) ? "notebook" : "program";
  const refuse = (why: string) => {
    notice.value = { text: `${file.name} ${why}` };
  };
  if (file.size > MAX_MEGABYTES[kind] * 1e6) {
    return refuse(`is too large to be a ${kind}: it is over ${MAX_MEGABYTES[kind]} MB.`);
  }
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return refuse("is not UTF-8 text. Save it as UTF-8 and open it again.");
  }
  const program = kind === "notebook" ? codeCells(text) : text;
  if (program === null) {
    return refuse("is not a notebook as Jupyter saves one. From GitHub, download the raw file.");
  }
  openAsOwn({ program, options: FIRST_PASS }, file.name);
}

export function chooseFile(): void {
  const picker = Object.assign(document.createElement("input"), { type: "file" });
  picker.addEventListener("change", () => picker.files?.[0] && openFile(picker.files[0]));
  picker.click();
}

/** A file dropped anywhere is opened. Capturing keeps the editor from pasting it in as well. */
export function acceptDroppedFiles(): void {
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  const onDrop = (event: DragEvent) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    openFile(file);
  };
  addEventListener("drop", onDrop, { capture: true });
}
