import { useState } from "preact/hooks";

/** Returns whether it worked. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP, as on a classroom's network, has only the older way.
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    removeEventListener("copy", fill);
    return copied;
  }
}

export function CopyButton({ text }: { text: string }) {
  const [label, setLabel] = useState("Copy");
  const onClick = async () => setLabel((await copy(text)) ? "Copied" : "Select it and copy");
  return (
    <button type="button" aria-live="polite" onClick={onClick}>
      {label}
    </button>
  );
}
