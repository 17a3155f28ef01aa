import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type ApiError, get } from "../api/client";
import { retries, retryNow } from "../api/retries";
import { mode, practising, tab } from "../state/store";
import { TapeTable } from "../tape/TapeTable";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Menu, MenuItem } from "../ui/Menu";
import { isOffered, TABS, type Tab } from "./registry";
import "./tabs.css";
import "./embedded.css";

export function Tabs() {
  // Every other view would give away the gradient that the student is asked for.
  const others = practising.value ? [] : TABS.filter(isOffered);
  const opened = others.find(({ id }) => id === tab.value);
  const all = [
    // The other methods keep no tape.
    { id: "tape", title: mode.value === "reverse" ? "Tape" : "Table" },
    ...others.filter((one) => !one.inMenu || one === opened),
  ];
  const current = opened?.id ?? "tape";

  function onKeyDown(event: KeyboardEvent) {
    const at = all.findIndex(({ id }) => id === current);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    tab.value = all.at(to % all.length)?.id ?? current;
    document.getElementById(`tab-${tab.value}`)?.focus();
  }

  return (
    <section class="panel tabs extra" aria-label="Views">
      <div class="tab-row">
        <div role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
          {all.map(({ id, title }) => (
            <button
              key={id}
              id={`tab-${id}`}
              type="button"
              role="tab"
              aria-selected={id === current}
              aria-controls="tab-panel"
              tabIndex={id === current ? 0 : -1}
              onClick={({ currentTarget, detail: mouseClicks }) => {
                tab.value = id;
                retryNow();
                // After a click the arrow keys should go on stepping, not change the tab.
                if (mouseClicks) currentTarget.blur();
              }}
            >
              {title}
            </button>
          ))}
        </div>
        {others.length > 0 && (
          <Menu label="Other">
            {others
              .filter(({ inMenu }) => inMenu)
              .map(({ id, title, inMenu }) => (
                <MenuItem
                  key={id}
                  title={title}
                  detail={inMenu}
                  current={id === current}
                  onChoose={() => (tab.value = id)}
                />
              ))}
          </Menu>
        )}
      </div>
      <div
        id="tab-panel"
        key={current}
        role="tabpanel"
        aria-labelledby={`tab-${current}`}
        tabIndex={0}
      >
        {opened ? <Lazy {...opened} /> : <TapeTable />}
      </div>
    </section>
  );
}

let wasCutOff = false;

/**
 * A browser never asks twice for a script that it failed to fetch. So once the server answers
 * again, the page reloads itself, which loses nothing.
 */
function Lazy({ load }: Tab) {
  const [View, setView] = useState<ComponentType | null>(null);
  const [failure, setFailure] = useState<ApiError | "missing" | null>(null);
  function cutOff(error: ApiError) {
    wasCutOff = true;
    setFailure(error);
  }
  useEffect(() => {
    if (View) return;
    load().then(
      (loaded) => setView(() => loaded),
      () => get("ops").then(() => (wasCutOff ? location.reload() : setFailure("missing")), cutOff),
    );
  }, [load, retries.value]);
  if (View) return <View />;
  if (failure === "missing") {
    return (
      <p class="callout error">This view could not be loaded. Reload the page to try again.</p>
    );
  }
  return failure ? <ErrorMessage error={failure} /> : <p class="muted">Loading…</p>;
}
