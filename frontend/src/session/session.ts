import { batch, signal } from "@preact/signals";
import { isRecord, settings } from "../state/kept";
import { opening, openingStep } from "../state/runner";
import { type Options, options, practising, program, step, tab } from "../state/store";
import { showingMore, view } from "../state/view";

/** All that a share link or the autosave holds. Links made today must open for ever. */
export interface Session {
  program: string;
  options?: Options;
  /** Left out at the step where a program opens by itself. */
  step?: number;
  tab?: string;
  practice?: boolean;
  /** The id of the lesson that the program came from. */
  example?: string;
  /** Whatever is declared with `kept`. */
  settings?: Record<string, unknown>;
}

export const exampleId = signal<string | undefined>(undefined);
/** Counts the programs that have been opened, as opposed to edited. */
export const openings = signal(0);

export function snapshot(): Session {
  const moved = step.value === openingStep.value ? undefined : step.value;
  return {
    program: program.value,
    options: options.value,
    step: opening.value ? opening.value.step : moved,
    tab: tab.value,
    practice: practising.value,
    example: exampleId.value,
    settings: Object.keys(settings.value).length > 0 ? settings.value : undefined,
  };
}

export function restore(session: Session): void {
  batch(() => {
    program.value = session.program.replace(/\r\n?/g, "\n");
    options.value = session.options ?? {};
    opening.value = { step: session.step };
    tab.value = session.tab ?? "tape";
    practising.value = session.practice ?? false;
    exampleId.value = session.example;
    settings.value = isRecord(session.settings) ? session.settings : {};
    openings.value++;
    showingMore.value = tab.value !== "tape" && view !== "embed";
  });
}

const isText = (value: unknown) => typeof value === "string";
const holds = (record: Record<string, unknown>, checks: Record<string, (v: unknown) => boolean>) =>
  Object.entries(checks).every(([field, check]) => record[field] == null || check(record[field]));

/** Checks what the page itself relies on. The server judges the rest. */
export function isSession(value: unknown): value is Session {
  const areOptions = (given: unknown) =>
    isRecord(given) &&
    !("program" in given) &&
    holds(given, {
      mode: isText,
      fault: isText,
      output: isText,
      rules: Array.isArray,
      inputs: isRecord,
      tangents: isRecord,
    });
  return (
    isRecord(value) &&
    isText(value.program) &&
    holds(value, { options: areOptions, step: Number.isInteger, tab: isText, example: isText })
  );
}
