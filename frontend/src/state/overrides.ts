/** Values that the options give to inputs, in place of what the program's own lines give them. */
import type { TraceReply } from "../api/types";
import { spanToRange } from "./edits";
import { notice } from "./notice";
import { options, setOptions } from "./store";

/** Drops each such value once `text` no longer has the lines that it stood in for. */
export function dropOutdatedInputs(text: string, traced: string, trace: TraceReply): void {
  const given = options.value.inputs;
  if (!given) return;
  const toRange = spanToRange(traced);
  const outdated = trace.inputs.flatMap(({ name, node }) => {
    const span = trace.nodes[node]?.span;
    if (!span || !Object.hasOwn(given, name)) return [];
    const { from, to } = toRange(span);
    const whole = `\n${traced}\n`;
    const lines = whole.slice(whole.lastIndexOf("\n", from), whole.indexOf("\n", to + 1) + 1);
    return `\n${text}\n`.includes(lines) ? [] : [name];
  });
  if (outdated.length === 0) return;
  const left = Object.entries(given).filter(([name]) => !outdated.includes(name));
  setOptions({ inputs: left.length > 0 ? Object.fromEntries(left) : undefined });
  notice.value = {
    text: `The program changed, so its own text sets ${outdated.join(", ")} again.`,
  };
}
