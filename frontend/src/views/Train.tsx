import { writeInputs } from "../state/edits";
import { notice } from "../state/notice";
import { options, program, setOptions, trace } from "../state/store";
import { outputName } from "../tape/labels";
import { ErrorMessage } from "../ui/ErrorMessage";
import { count, formatNumber } from "../ui/format";
import { NeedsInput, NeedsProgram, ViewNotes } from "./Answered";
import { trainingRequest } from "./request";
import { ContourChart, LossChart } from "./TrainingCharts";
import {
  type Curve,
  chosen,
  failure,
  parameters,
  type Run,
  run,
  running,
  settings,
  start,
  stop,
} from "./training";

const OPTIMIZERS = { sgd: "SGD", momentum: "Momentum", adam: "Adam" };
const MOST_STEPS = 10_000;

export function Train() {
  if (!trainingRequest.value) return <NeedsProgram />;
  if (!trace.value?.inputs?.length) return <NeedsInput />;
  return (
    <div class="view stack training">
      <Settings />
      <Parameters />
      {failure.value && <ErrorMessage error={failure.value} />}
      {run.value && <Results {...run.value} />}
      {!run.value && !failure.value && (
        <p class="muted">
          {running.value
            ? "Training…"
            : `Each step runs the program on a fresh tape, and moves each ticked input a little against its gradient, to lower ${outputName()}.`}
        </p>
      )}
    </div>
  );
}

function Settings() {
  const field = (name: keyof typeof settings.value) => ({
    value: settings.value[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => {
      settings.value = { ...settings.value, [name]: currentTarget.value };
    },
  });
  return (
    <form
      class="row train-settings"
      onSubmit={(event) => {
        event.preventDefault();
        running.value ? stop() : start();
      }}
    >
      <label>
        Optimizer
        <select {...field("optimizer")}>
          {Object.entries(OPTIMIZERS).map(([id, title]) => (
            <option key={id} value={id}>
              {title}
            </option>
          ))}
        </select>
      </label>
      <label>
        Learning rate
        <input type="number" required min={0} step="any" {...field("lr")} />
      </label>
      <label>
        Steps
        <input type="number" required min={1} max={MOST_STEPS} {...field("steps")} />
      </label>
      <button
        type="submit"
        class="primary"
        disabled={!parameters.value.some(({ trained }) => trained)}
        // The second click of a double click would land on "Stop".
        onClick={(event) => event.detail > 1 && event.preventDefault()}
      >
        {running.value ? "Stop" : "Train"}
      </button>
    </form>
  );
}

function Parameters() {
  const held = parameters.value.filter(({ trained }) => !trained).map(({ name }) => name);
  return (
    <fieldset class="row trained-inputs">
      <legend>It trains</legend>
      {parameters.value.map(({ name, trained }) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={trained}
            onChange={() => (chosen.value = { ...chosen.value, [name]: !trained })}
          />{" "}
          <code>{name}</code>
        </label>
      ))}
      <span class="muted">
        {held.length > 0
          ? `and holds ${held.join(", ")} fixed.`
          : !run.value && "Untick data to hold it fixed."}
      </span>
    </fieldset>
  );
}

function Results({ steps, curve, correct }: Run) {
  const done = Math.max(curve.losses.length - 1, 0);
  const plotted = Math.max(
    curve.diverged_at ?? steps,
    correct ? (correct.diverged_at ?? steps) : 1,
  );
  const loss = (at: number, of = curve) => (
    <span class="value">{formatNumber(of.losses.at(at))}</span>
  );
  return (
    <>
      {running.value && <progress aria-label="Steps done" max={steps} value={done} />}
      <ViewNotes notes={curve.notes} />
      {curve.losses.length > 0 && (
        <>
          <p role="status" aria-busy={running.value}>
            In {count(done, "step")} the loss went from {loss(0)} to {loss(-1)}
            {correct?.diverged_at === null && <>, and without the bug to {loss(-1, correct)}</>}.{" "}
            {correct?.diverged_at != null &&
              `Without the bug it stopped at step ${correct.diverged_at}. `}
            {!running.value && done > 0 && curve.diverged_at === null && !curve.rising_from && (
              <button type="button" class="link" onClick={() => putIntoProgram(curve)}>
                Put the trained values into the program
              </button>
            )}
          </p>
          <div class="charts">
            <LossChart steps={plotted} curve={curve} correct={correct} />
            {curve.path.length > 0 && !running.value && (
              <ContourChart curve={curve} correct={correct} />
            )}
          </div>
        </>
      )}
    </>
  );
}

function putIntoProgram({ inputs }: Curve): void {
  const [text, given] = [program.value, options.value.inputs];
  // A value that has no place in the text goes to the options, and one that has leaves them.
  const unplaced = writeInputs(inputs);
  const apart = Object.entries({ ...given, ...inputs }).filter(
    ([name]) => unplaced.includes(name) || !Object.hasOwn(inputs, name),
  );
  setOptions({ inputs: apart.length > 0 ? Object.fromEntries(apart) : undefined });
  const trained = program.value;
  const undo = () => {
    if (program.value !== trained) {
      notice.value = { text: "The program has been edited since. Undo in the editor instead." };
      return;
    }
    [program.value, notice.value] = [text, null];
    setOptions({ inputs: given });
  };
  const where =
    unplaced.length === 0
      ? "in the program."
      : `listed under the program: ${unplaced.join(", ")} cannot be written into its text.`;
  notice.value = { text: `The trained values are ${where}`, undo };
}
