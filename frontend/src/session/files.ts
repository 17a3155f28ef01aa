import { notice } from "../state/notice";
import { open } from "./work";

/** Far more than a program may hold, so that a film dropped by mistake is never read. */
const MAX_FILE_BYTES = 2_000_000;

export async function openFile(file: File): Promise<void> {
  if (file.size > MAX_FILE_BYTES) {
    notice.value = { text: `${file.name} is too large to be a program: it is over 2 MB.` };
    return;
  }
  try {
    const program = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    open({ program }, file.name, true);
  } catch {
    notice.value = { text: `${file.name} is not UTF-8 text. Save it as UTF-8 and open it again.` };
  }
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
