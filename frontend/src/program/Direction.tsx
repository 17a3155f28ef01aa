import { openings } from "../session/session";
import { options, setOptions, trace } from "../state/store";
import { cellName, flatten, indexOf, shapeOf, sizeOf } from "../ui/arrays";
import { count, formatBrief } from "../ui/format";

const MAX_LISTED_ELEMENTS = 36;

/** Nested lists of a shape, filled in from each cell's number in reading order. */
function filled(shape: number[], cell: (flat: number) => number, offset = 0): unknown {
  const [length, ...rest] = shape;
  if (length === undefined) return cell(offset);
  return Array.from({ length }, (_, at) => filled(rest, cell, offset * length + at));
}

const oneElement = (name: string, shape: number[], element: number) => ({
  [name]: filled(shape, (flat) => Number(flat === element)),
});

/** Each input as a whole, and each element of a small array alone. */
function directions() {
  const { inputs = [], nodes = [] } = trace.value ?? {};
  return inputs.flatMap(({ name, node }) => {
    const shape = nodes[node]?.shape ?? [];
    const size = sizeOf(shape);
    const whole = () => ({ [name]: filled(shape, () => 1) });
    if (size <= 1) return { label: name, tangents: whole };
    const listed = size <= MAX_LISTED_ELEMENTS;
    const elements = Array.from({ length: listed ? size : 1 }, (_, element) => ({
      label: elementLabel(name, shape, element),
      tangents: () => oneElement(name, shape, element),
    }));
    return [{ label: `all of ${name}`, tangents: whole }, ...elements];
  });
}

const elementLabel = (name: string, shape: number[], element: number) =>
  sizeOf(shape) > MAX_LISTED_ELEMENTS ? `one element of ${name}` : cellName(name, shape, element);

/** An array with too many elements to list has a field for each axis. */
function ElementFields({ name, tangent }: { name: string; tangent: unknown }) {
  const shape = shapeOf(tangent);
  const index = indexOf(flatten(tangent).indexOf(1), shape);
  function moveTo(axis: number, at: number) {
    const element = index.with(axis, at).reduce((flat, one, i) => flat * (shape[i] ?? 1) + one, 0);
    setOptions({ tangents: oneElement(name, shape, element) });
  }
  return (
    <div class="row element-fields">
      At the index
      {shape.map((length, axis) => (
        <input
          key={axis}
          type="number"
          required
          aria-label={`Index on axis ${axis}`}
          min={0}
          max={length - 1}
          defaultValue={index[axis]}
          onInput={({ currentTarget: field }) =>
            field.reportValidity() && moveTo(axis, field.valueAsNumber)
          }
        />
      ))}
    </div>
  );
}

/** Which of `directions` a request's tangents are, by the same labels. */
function labelOf(tangents: Record<string, unknown>): string {
  const moving = Object.entries(tangents).flatMap(([name, value]) => {
    const cells = flatten(value);
    const [ones, zeros] = [1, 0].map((number) => cells.filter((cell) => cell === number).length);
    if (zeros === cells.length) return [];
    if (ones === cells.length) return cells.length > 1 ? `all of ${name}` : name;
    if (ones === 1 && zeros === cells.length - 1)
      return elementLabel(name, shapeOf(value), cells.indexOf(1));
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
      {Object.entries(tangents ?? {}).map(
        ([name, tangent]) =>
          chosen === `one element of ${name}` && (
            <ElementFields key={`${openings.value} ${name}`} name={name} tangent={tangent} />
          ),
      )}
      <p class="muted">
        To get all the derivatives, forward mode needs {count(passes.forward, "pass", "passes")},
        one for each input number. Reverse mode needs {count(passes.reverse, "pass", "passes")}, one
        for each output number.
      </p>
    </div>
  );
}
