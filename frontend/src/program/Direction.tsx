import { options, setOptions, trace } from "../state/store";
import { count, formatBrief, sizeOf } from "../ui/format";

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
    const indexOf = (flat: number) =>
      shape.map((length, axis) => Math.floor(flat / sizeOf(shape.slice(axis + 1))) % length);
    const elements = Array.from(
      { length: size > 1 ? Math.min(size, MAX_LISTED_ELEMENTS) : 0 },
      (_, one) => along(`${name}[${indexOf(one).join(", ")}]`, (flat) => Number(flat === one)),
    );
    return [along(size > 1 ? `all of ${name}` : name, () => 1), ...elements];
  });
}

/** Which of `directions` a request's tangents are, by the same labels. */
function labelOf(tangents: Record<string, unknown>): string {
  const moving = Object.entries(tangents).flatMap(([name, value]) => {
    const cells: { index: number[]; cell: unknown }[] = [];
    const walk = (part: unknown, index: number[]): unknown =>
      Array.isArray(part)
        ? part.map((item, at) => walk(item, [...index, at]))
        : cells.push({ index, cell: part });
    walk(value, []);
    const ones = cells.filter(({ cell }) => cell === 1);
    const zeros = cells.filter(({ cell }) => cell === 0);
    if (zeros.length === cells.length) return [];
    if (ones.length === cells.length) return cells.length > 1 ? `all of ${name}` : name;
    if (ones.length === 1 && zeros.length === cells.length - 1)
      return `${name}[${ones[0]?.index.join(", ")}]`;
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
