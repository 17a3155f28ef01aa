import { options, setOptions, trace } from "../state/store";
import { cellName, flatten, shapeOf, sizeOf } from "../ui/arrays";
import { count, formatBrief } from "../ui/format";

const MAX_LISTED_ELEMENTS = 36;

/** Nested lists of a shape, filled in from each cell's number in reading order. */
function filled(shape: number[], cell: (flat: number) => number, offset = 0): unknown {
  const [length, ...rest] = shape;
  if (length === undefined) return cell(offset);
  return Array.from({ length }, (_, at) => filled(rest, cell, offset * length + at));
}

/** Each input as a whole, and each element of a small array alone. */
function directions() {
  const { inputs = [], nodes = [] } = trace.value ?? {};
  return inputs.flatMap(({ name, node }) => {
    const shape = nodes[node]?.shape ?? [];
    const size = sizeOf(shape);
    const along = (label: string, cell: (flat: number) => number) => ({
      label,
      tangents: () => ({ [name]: filled(shape, cell) }),
    });
    const elements = Array.from(
      { length: size > 1 ? Math.min(size, MAX_LISTED_ELEMENTS) : 0 },
      (_, one) => along(cellName(name, shape, one), (flat) => Number(flat === one)),
    );
    return [along(size > 1 ? `all of ${name}` : name, () => 1), ...elements];
  });
}

/** Which of `directions` a request's tangents are, by the same labels. */
function labelOf(tangents: Record<string, unknown>): string {
  const moving = Object.entries(tangents).flatMap(([name, value]) => {
    const cells = flatten(value);
    const [ones, zeros] = [1, 0].map((number) => cells.filter((cell) => cell === number).length);
    if (zeros === cells.length) return [];
    if (ones === cells.length) return cells.length > 1 ? `all of ${name}` : name;
    if (ones === 1 && zeros === cells.length - 1)
      return cellName(name, shapeOf(value), cells.indexOf(1));
    return `${name} by ${formatBrief(value)}`;
  });
  return moving.join(" and ") || "nothing";
}

export function Direction() {
  const choices = directions();
  const { tangents } = options.value;
  const passes = trace.value?.passes;
  if (!passes || !choices[0]) return null;
  const chosen = tangents ? labelOf(tangents) : choices[0].label;
  const labels = new Set([...choices.map(({ label }) => label), chosen]);
  return (
    <div class="stack">
      <h2>Direction</h2>
      <label class="row">
        Differentiate along
        <select
          value={chosen}
          onChange={({ currentTarget }) =>
            setOptions({ tangents: choices[currentTarget.selectedIndex]?.tangents() })
          }
        >
          {[...labels].map((label) => (
            <option key={label} value={label}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <p class="muted">
        To get all the derivatives, forward mode needs {count(passes.forward, "pass", "passes")},
        one for each input number. Reverse mode needs {count(passes.reverse, "pass", "passes")}, one
        for each output number.
      </p>
    </div>
  );
}
