import { useEffect } from "preact/hooks";
import type { Fault } from "../api/types";
import { operations } from "../state/catalogue";
import { options, practising, setOptions, tab } from "../state/store";
import { Menu, MenuItem } from "../ui/Menu";
import { FAULTS } from "./faults";

const ALWAYS_LOADED = ["core", "array"];

function breakIt(fault: Fault): void {
  setOptions({ fault, mode: undefined, tangents: undefined });
  practising.value = false;
  if (fault === "no_zero_grad") tab.value = "train";
}

export function BreakMenu() {
  const { fault, rules } = options.value;
  return (
    <Menu label="Break it" active={Boolean(fault || rules)}>
      <h2>Put a bug in the backward pass</h2>
      <MenuItem title="No bug" current={!fault} onChoose={() => setOptions({ fault: undefined })} />
      {Object.entries(FAULTS).map(([code, { title, detail }]) => (
        <MenuItem
          key={code}
          title={title}
          detail={detail}
          current={code === fault}
          onChoose={() => breakIt(code as Fault)}
        />
      ))}
      <RuleFamilies />
    </Menu>
  );
}

function RuleFamilies() {
  useEffect(() => void operations.load(), []);
  const families = [...new Set([...operations.items.value.map(({ family }) => family), "custom"])];
  const loaded = options.value.rules ?? families;

  function toggle(family: string) {
    const rules = families.filter((one) =>
      one === family ? !loaded.includes(one) : ALWAYS_LOADED.includes(one) || loaded.includes(one),
    );
    setOptions({ rules: rules.length === families.length ? undefined : rules });
  }

  if (operations.items.value.length === 0) return null;
  return (
    <>
      <h2>Derivative rules that are loaded</h2>
      <div class="menu-text row">
        {families
          .filter((family) => !ALWAYS_LOADED.includes(family))
          .map((family) => (
            <label key={family}>
              <input
                type="checkbox"
                checked={loaded.includes(family)}
                onChange={() => toggle(family)}
              />{" "}
              {family}
            </label>
          ))}
      </div>
      <p class="menu-text muted">
        Without its rules a family still computes values, but cannot be differentiated.
      </p>
    </>
  );
}
