import { notice } from "../state/notice";
import { view } from "../state/view";
import { FORMAT } from "./session";

let warned = false;

/** One JSON value in the browser's storage, which may be full or blocked. An embed uses none. */
export function stored<Value>(
  area: "localStorage" | "sessionStorage",
  name: string,
  isValid: (value: unknown) => value is Value,
) {
  const key = `tapewalk.v${FORMAT}.${name}`;
  return {
    read(): Value | null {
      if (view === "embed") return null;
      try {
        const value: unknown = JSON.parse(window[area].getItem(key) ?? "null");
        return isValid(value) ? value : null;
      } catch {
        return null;
      }
    },
    /** Returns whether the value was kept. */
    write(value: Value): boolean {
      try {
        if (view !== "embed") window[area].setItem(key, JSON.stringify(value));
        return true;
      } catch {
        if (!warned) {
          notice.value = {
            text: "Your work cannot be saved: this browser’s storage is full or blocked. The address of this page holds it, so bookmark that, or download the program under Export.",
          };
        }
        warned = true;
        return false;
      }
    },
  };
}
