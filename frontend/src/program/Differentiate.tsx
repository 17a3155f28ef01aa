import { useLayoutEffect, useRef } from "preact/hooks";
import type { Trace } from "../api/types";
import { canRerun } from "../state/home";
import { options, setOptions, trace } from "../state/store";

/** Whether the program ends in more than one result: a named value that no other uses. */
function hasSeveralEnds({ nodes, outputs = [] }: Trace): boolean {
  const used = new Set(nodes.flatMap(({ inputs }) => inputs));
  const latest = new Map(nodes.map(({ name, id }) => [name.split("#")[0], id]));
  return outputs.filter((name) => !used.has(latest.get(name) ?? -1)).length > 1;
}

/** Which value is differentiated, and in which of the program's own backward passes. */
export function Differentiate() {
  const shown = trace.value;
  const { output } = options.value;
  if (!shown?.output || !canRerun.value) return null;
  const hasPasses = (shown.backward_passes?.count ?? 0) > 1 || shown.unfinished;
  const byHand = shown.shown_pass?.by_hand;
  if (!(hasPasses || byHand || output || hasSeveralEnds(shown))) return null;
  const own = output ? null : shown.output.name;
  const others = new Set([...(shown.outputs ?? []), ...(output ? [output] : [])]);
  if (own) others.delete(own);
  return (
    <div class="differentiate">
      <h2>Differentiate</h2>
      <div class="row">
        <select
          aria-label="Output"
          value={output ?? ""}
          onChange={({ currentTarget }) => setOptions({ output: currentTarget.value || undefined })}
        >
          <option value="">{own ?? "the program’s own"}</option>
          {[...others].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        {hasPasses && <PassField {...shown} />}
        {shown.shown_pass && (byHand || hasPasses) && (
          <span class="muted">
            {byHand ? "your own backward pass, from" : "on"} line {shown.shown_pass.line}
          </span>
        )}
      </div>
    </div>
  );
}

function PassField({ backward_passes, shown_pass, unfinished }: Trace) {
  const field = useRef<HTMLInputElement>(null);
  const asked = options.value.backward_pass ?? 1;
  const number = asked > 0 ? asked : (shown_pass?.number ?? backward_passes?.count ?? 1);
  // What is half typed is left alone.
  useLayoutEffect(() => {
    if (field.current) field.current.valueAsNumber = number;
  }, [number]);
  const total = unfinished ? undefined : backward_passes?.count;
  return (
    <label>
      in pass{" "}
      <input
        ref={field}
        type="number"
        required
        min={1}
        max={total}
        onInput={({ currentTarget }) =>
          currentTarget.validity.valid && setOptions({ backward_pass: currentTarget.valueAsNumber })
        }
        onChange={({ currentTarget }) => currentTarget.reportValidity()}
      />
      {total && ` of ${total.toLocaleString("en")}`}
    </label>
  );
}
