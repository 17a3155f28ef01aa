import { useEffect, useState } from "preact/hooks";
import { type ApiError, get } from "../api/client";
import type { Schemas } from "../api/types";
import { open } from "../session/work";
import { kept } from "../state/kept";
import { ErrorMessage } from "../ui/ErrorMessage";

const LEVELS = [
  "a chain",
  "values used twice",
  "a neuron",
  "broadcasting",
  "a layer",
  "softmax",
  "normalisation",
  "a recurrent cell",
];

/** The numbered problem that is open. */
const opened = kept("problem", { level: 1, number: 1 }, (value) =>
  ["level", "number"].every((field) => Number.isInteger(Object(value)[field])),
);

/** Opens a numbered problem, which is the same for everyone. */
export function ProblemPicker() {
  const [number, setNumber] = useState(opened.value.number);
  const [level, setLevel] = useState(opened.value.level);
  const [error, setError] = useState<ApiError | null>(null);

  useEffect(() => {
    setNumber(opened.value.number);
    setLevel(opened.value.level);
  }, [opened.value]);

  const fetchProblem = (number: number) =>
    get<Schemas["ProblemReply"]>(`problem?number=${number}&level=${level}`);

  async function openProblem(which: "this" | "next") {
    try {
      let problem = await fetchProblem(number || 0);
      if (which === "next") problem = await fetchProblem(problem.next);
      const settings = { problem: { level, number: problem.number } };
      const title = `problem ${problem.number} of level ${level}: ${problem.topic}`;
      open({ program: problem.program.trimEnd(), practice: true, settings }, title);
      setError(null);
    } catch (failure) {
      setError(failure as ApiError);
    }
  }

  return (
    <form
      class="row problem-picker extra"
      onSubmit={(event) => {
        event.preventDefault();
        openProblem("this");
      }}
    >
      <h2>A fresh problem</h2>
      <label>
        Level{" "}
        <select
          value={level}
          onChange={({ currentTarget }) => setLevel(Number(currentTarget.value))}
        >
          {LEVELS.map((topic, at) => (
            <option key={topic} value={at + 1}>
              {at + 1}: {topic}
            </option>
          ))}
        </select>
      </label>
      <label>
        Number{" "}
        <input
          type="number"
          required
          min={0}
          value={Number.isNaN(number) ? "" : number}
          onInput={({ currentTarget }) => setNumber(currentTarget.valueAsNumber)}
        />
      </label>
      <div class="row">
        <button type="submit">Open the problem</button>
        <button type="button" onClick={() => openProblem("next")}>
          Next problem
        </button>
      </div>
      {error && <ErrorMessage error={error} />}
    </form>
  );
}
