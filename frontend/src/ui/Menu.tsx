import type { ComponentChildren } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import "./menu.css";

interface MenuProps {
  label: string;
  /** Whether something chosen in the menu is in force. */
  active?: boolean;
  arrow?: boolean;
  /** Drawn only while the menu is open. Choosing a `MenuItem` in it closes the menu. */
  children: ComponentChildren;
}

const MARGIN = 8;

/** A button and its pop-up. The browser closes it on Escape and on a click elsewhere. */
export function Menu({ label, active, arrow = true, children }: MenuProps) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const [anchor, setAnchor] = useState<DOMRect | null>(null);

  function onKeyDown(event: KeyboardEvent) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || !anchor) return;
    event.preventDefault();
    const items = [...document.querySelectorAll<HTMLElement>(`[id="${id}"] :is(button, a, input)`)];
    const at = items.indexOf(event.target as HTMLElement);
    items.at(at < 0 && by < 0 ? -1 : (at + by) % items.length)?.focus();
  }

  return (
    <>
      <button
        type="button"
        ref={button}
        class={active ? "primary" : undefined}
        popovertarget={id}
        onKeyDown={onKeyDown}
      >
        {label}
        {arrow && <span class="arrow" />}
      </button>
      <section
        id={id}
        class="menu panel"
        aria-label={`${label} menu`}
        popover="auto"
        style={
          anchor ? { "--top": `${anchor.bottom + MARGIN}px`, "--left": `${anchor.left}px` } : {}
        }
        onKeyDown={onKeyDown}
        onBeforeToggle={({ newState }) =>
          setAnchor(newState === "open" ? (button.current?.getBoundingClientRect() ?? null) : null)
        }
      >
        {anchor && children}
      </section>
    </>
  );
}

interface ItemProps {
  title: ComponentChildren;
  detail?: ComponentChildren;
  current?: boolean;
  disabled?: boolean;
  onChoose: () => void;
}

export function MenuItem({ title, detail, current, disabled, onChoose }: ItemProps) {
  return (
    <button
      type="button"
      class="menu-item"
      aria-current={current}
      disabled={disabled}
      onClick={({ currentTarget }) => {
        currentTarget.closest<HTMLElement>("[popover]")?.hidePopover();
        onChoose();
      }}
    >
      <span>{title}</span>
      {detail && <small>{detail}</small>}
    </button>
  );
}
