import { useState } from "preact/hooks";

/** Returns whether it worked: a page served over plain HTTP has no clipboard. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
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
