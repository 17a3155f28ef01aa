import { useRef, useState } from "preact/hooks";
import { lesson } from "../session/lessons";
import { drag, inputPlaces, writeInputs } from "../state/edits";
import { error, program, stale } from "../state/store";
import { formatNumber } from "../ui/format";

const SHOWN_AT_FIRST = 8;

export function Sliders() {
  const [showAll, setShowAll] = useState(false);
  const { text, places } = inputPlaces.value;
  const scalars = places.flatMap(({ name, value, counts }) =>
    typeof value === "number" ? [{ name, value, counts }] : [],
  );
  // While the program fails, the sliders of the last one that ran stay or go with its graph.
  const disabled = error.value !== null && text !== program.value;
  if (scalars.length === 0 || (disabled && !stale.value)) return null;
  return (
    // A lesson may ask for a slider to be dragged, on a phone too.
    <div class={lesson.value?.id ? undefined : "extra"}>
      <h2>Inputs</h2>
      <div class="sliders">
        {scalars.slice(0, showAll ? undefined : SHOWN_AT_FIRST).map((input) => (
          <Slider key={input.name} {...input} disabled={disabled} />
        ))}
      </div>
      {!showAll && scalars.length > SHOWN_AT_FIRST && (
        <button type="button" class="link" onClick={() => setShowAll(true)}>
          Show all {scalars.length}
        </button>
      )}
    </div>
  );
}

/** The power of ten that scales the usual range, −5 to 5 in tenths, to suit a value. */
function scaleFor(value: number): number {
  const size = Math.abs(value);
  const usual = size === 0 || (size >= 0.1 && size <= 5);
  return usual ? 0 : Math.max(-300, Math.min(Math.ceil(Math.log10(size / 5)), 300));
}

const letGo = () => (drag.began = null);

/** A number that is also a count or an index moves in whole steps, and keeps to its side of 0. */
function rangeFor(value: number, counts: boolean) {
  if (counts) {
    const reach = Math.max(10, 2 * Math.abs(value));
    return value < 0 ? { min: -reach, max: -1, step: 1 } : { min: 0, max: reach, step: 1 };
  }
  const times = (digit: number, power = 0) => Number(`${digit}e${scaleFor(value) + power}`);
  return { min: times(-5), max: times(5), step: times(1, -1) };
}

function Slider(props: { name: string; value: number; counts: boolean; disabled: boolean }) {
  const { name, value, counts, disabled } = props;
  // The range follows a typed value, but must hold still under the student's hand.
  const slid = useRef({ value, typed: value });
  if (slid.current.value !== value) slid.current = { value, typed: value };
  return (
    <label>
      <code>{name}</code>
      <input
        type="range"
        aria-label={name}
        {...rangeFor(slid.current.typed, counts)}
        value={value}
        disabled={disabled}
        onInput={({ currentTarget }) => {
          drag.began ??= Date.now();
          slid.current.value = currentTarget.valueAsNumber;
          writeInputs({ [name]: currentTarget.valueAsNumber });
        }}
        onChange={letGo}
        onBlur={letGo}
      />
      <code class="numeric">{formatNumber(value, false)}</code>
    </label>
  );
}
