import { useState } from "preact/hooks";
import { type ApiError, get } from "../api/client";
import type { Schemas } from "../api/types";
import { open } from "../session/work";
import { ErrorMessage } from "../ui/ErrorMessage";

const LEVELS = [1, 2, 3, 4, 5];

/** Opens a numbered problem, which is the same for everyone. */
export function ProblemPicker() {
  const [number, setNumber] = useState(1);
  const [level, setLevel] = useState(1);
  const [error, setError] = useState<ApiError | null>(null);

  async function openProblem(number: number) {
    setNumber(number);
    try {
      const problem = await get<Schemas["ProblemReply"]>(`problem?number=${number}&level=${level}`);
      const title = `problem ${number} of level ${level}: ${problem.topic}`;
      open({ program: problem.program.trimEnd(), practice: true }, title);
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
        openProblem(number);
      }}
    >
      <h2>A fresh problem</h2>
      <label>
        Level{" "}
        <select
          value={level}
          onChange={({ currentTarget }) => setLevel(Number(currentTarget.value))}
        >
          {LEVELS.map((one) => (
            <option key={one} value={one}>
              {one}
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
        <button type="button" onClick={() => openProblem((number || 0) + 1)}>
          Next problem
        </button>
      </div>
      {error && <ErrorMessage error={error} />}
    </form>
  );
}
