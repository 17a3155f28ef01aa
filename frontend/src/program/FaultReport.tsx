import { useMemo } from "preact/hooks";
import { FAULTS } from "../header/faults";
import { open } from "../session/work";
import {
  allDigits,
  correctTrace,
  goTo,
  options,
  setOptions,
  step,
  trace,
  tracedRequest,
} from "../state/store";
import { showTab } from "../state/view";
import { cellName, flatten, shapeOf } from "../ui/arrays";
import { count, formatNumber } from "../ui/format";
import { Prose } from "../ui/Prose";

const MAX_ROWS = 8;

/** With a bug on: the wrong gradients beside the right ones, or why there is no difference. */
export function FaultReport() {
  const { fault } = options.value;
  if (!fault || !Object.hasOwn(FAULTS, fault)) return null;
  const { title, detail, program } = FAULTS[fault];
  const shown = tracedRequest.value?.fault === fault && correctTrace.value ? trace.value : null;
  const firstWrong = shown?.first_wrong_step ?? null;
  const harmless = shown?.notes?.find(({ code }) => code === "fault_harmless");
  return (
    <div class="callout error stack fault-report">
      <p>
        <strong>Bug: {title}.</strong> {detail}
      </p>
      {harmless && (
        <p>
          <Prose text={harmless.message} />
        </p>
      )}
      {firstWrong !== null && <Comparison />}
      <div class="row">
        {firstWrong !== null && (
          <button
            type="button"
            aria-disabled={step.value === firstWrong}
            onClick={() => goTo(firstWrong)}
          >
            First wrong step
          </button>
        )}
        {fault === "no_zero_grad" && (
          <button type="button" onClick={() => showTab("train")}>
            See it in training
          </button>
        )}
        {shown && firstWrong === null && fault !== "no_zero_grad" && (
          <button
            type="button"
            onClick={() => open({ program, options: { fault } }, "a program where the bug matters")}
          >
            Open a program where it matters
          </button>
        )}
        <button type="button" onClick={() => setOptions({ fault: undefined })}>
          Mend it
        </button>
      </div>
    </div>
  );
}

/** Two gradients of one input, or of an array the first cells that differ. Wrong ones rank high. */
function firstDifference(name: string, wrong: unknown, right: unknown) {
  const [wrongCells, rightCells] = [flatten(wrong), flatten(right)];
  const differs = JSON.stringify(wrongCells) !== JSON.stringify(rightCells);
  const written = (cell: unknown) => (cell == null ? "not reached" : formatNumber(cell));
  const at = Math.max(
    0,
    rightCells.findIndex((cell, at) => written(cell) !== written(wrongCells[at])),
  );
  return {
    name: cellName(name, shapeOf(right), at),
    wrong: written(wrongCells[at]),
    right: written(rightCells[at]),
    rank: written(wrongCells[at]) !== written(rightCells[at]) ? 2 : Number(differs),
  };
}

function Comparison() {
  const { gradients = {}, correct_gradients: correct = {} } = trace.value ?? {};
  const rows = useMemo(
    () =>
      Object.entries(gradients)
        .map(([name, value]) => firstDifference(name, value, correct[name]))
        .sort((a, b) => b.rank - a.rank),
    [gradients, allDigits.value],
  );
  return (
    <table aria-label="Final gradients">
      <thead>
        <tr>
          <th>gradient of</th>
          <th class="numeric">with the bug</th>
          <th class="numeric">correct</th>
        </tr>
      </thead>
      <tbody>
        {rows.slice(0, MAX_ROWS).map(({ name, wrong, right }) => (
          <tr key={name}>
            <td>{name}</td>
            <td class="numeric gradient">{wrong}</td>
            <td class="numeric">{right}</td>
          </tr>
        ))}
        {rows.length > MAX_ROWS && (
          <tr>
            <td colSpan={3}>and {count(rows.length - MAX_ROWS, "more input")}</td>
          </tr>
        )}
      </tbody>
    </table>
  );
}
