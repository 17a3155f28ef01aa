import { NOTATIONS, notation } from "../state/notation";

export interface Sheet {
  symbols_only: boolean;
  table: boolean;
}

const CHOICES: [keyof Sheet, string][] = [
  ["symbols_only", "Symbols only"],
  ["table", "As a table of the two traces"],
];

/** How a worked solution is written. */
export function SolutionChoices(props: { sheet: Sheet; onChange: (sheet: Sheet) => void }) {
  const { sheet, onChange } = props;
  return (
    <div class="row">
      <label>
        Notation{" "}
        <select
          value={notation.value}
          onChange={({ currentTarget }) =>
            (notation.value = currentTarget.value as typeof notation.value)
          }
        >
          {NOTATIONS.map(({ id, sample }) => (
            <option key={id} value={id}>
              {sample}
            </option>
          ))}
        </select>
      </label>
      {CHOICES.map(([choice, words]) => (
        <label key={choice}>
          <input
            type="checkbox"
            checked={sheet[choice]}
            onChange={() => onChange({ ...sheet, [choice]: !sheet[choice] })}
          />{" "}
          {words}
        </label>
      ))}
    </div>
  );
}
