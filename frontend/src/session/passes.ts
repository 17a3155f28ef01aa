/** Whatever is typed or pasted is shown by its own backward passes. Links and lessons keep theirs. */
import { withoutNumbers } from "../state/edits";
import { type Options, options, setOptions } from "../state/store";
import { lesson } from "./lessons";
import { exampleId } from "./session";

export const FIRST_PASS: Options = { backward_pass: 1 };

const linesOf = (text: string) =>
  withoutNumbers(text)
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Whether at least half of the lines of `text` come from `source`. */
function comesFrom(text: string, source: string): boolean {
  const [lines, known] = [linesOf(text), new Set(linesOf(source))];
  return lines.length > 0 && 2 * lines.filter((line) => known.has(line)).length >= lines.length;
}

/** Call for each edit that a person makes in the editor. */
export function followEdit(before: string, after: string, replacesEverything: boolean): void {
  const original = lesson.value?.program ?? before;
  if (replacesEverything && !comesFrom(after, before) && !comesFrom(after, original)) {
    setOptions({ ...FIRST_PASS, output: undefined });
  } else if (!exampleId.value && options.value.backward_pass == null) {
    setOptions(FIRST_PASS);
  }
}
