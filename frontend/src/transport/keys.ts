import { selectedNode, step } from "../state/store";
import { view } from "../state/view";
import { lastStep, moveTo, stepOver, togglePlay } from "./moves";

const move = (by: 1 | -1) => (event: KeyboardEvent) =>
  event.shiftKey ? stepOver(by) : moveTo(step.value + by);

const KEYS: Record<string, (event: KeyboardEvent) => void> = {
  ArrowRight: move(1),
  ArrowLeft: move(-1),
  Home: () => moveTo(0),
  End: () => moveTo(lastStep.value),
  " ": togglePlay,
  Escape: () => (selectedNode.value = null),
};
/** What a presenter's clicker sends. It works wherever the focus was left. */
const CLICKER: typeof KEYS = view === "present" ? { PageDown: move(1), PageUp: move(-1) } : {};

const USES_KEYS = "input:not(.scrubber), select, textarea, [contenteditable], [popover], dialog";
const USES_SPACE = "button, summary, a, [role=button]";

export function listenToKeys(): void {
  const listen = (
    keys: typeof KEYS,
    capture: boolean,
    applies: (event: KeyboardEvent) => boolean,
  ) => {
    const onKeyDown = (event: KeyboardEvent) => {
      const action = keys[event.key];
      if (!action || event.altKey || event.ctrlKey || event.metaKey || !applies(event)) return;
      if (event.key !== "Escape") event.preventDefault();
      action(event);
    };
    addEventListener("keydown", onKeyDown, { capture });
  };
  listen(CLICKER, true, () => true);
  listen(KEYS, false, ({ target, key, defaultPrevented }) => {
    const within = (selector: string) => target instanceof Element && target.closest(selector);
    return !(defaultPrevented || within(USES_KEYS) || (key === " " && within(USES_SPACE)));
  });
}
