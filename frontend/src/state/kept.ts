import { computed, signal } from "@preact/signals";

/** Every kept setting that is not at its default, by name. The link and the autosave hold this. */
export const settings = signal<Record<string, unknown>>({});

const kindOf = (value: unknown) => Object.prototype.toString.call(value);

/**
 * A signal whose value is kept in the link and the autosave, and goes back to `fallback` when
 * another program is opened: `kept("matrix", "jacobian", ["jacobian", "hessian"])`.
 *
 * A link can hold anything, so a value counts only if `allowed` lists it or accepts it. By default
 * it must be of the fallback's kind. Links open for ever, so a name never changes its meaning.
 */
export function kept<Value>(
  name: string,
  fallback: Value,
  allowed: readonly Value[] | ((value: unknown) => boolean) = (value) =>
    kindOf(value) === kindOf(fallback),
) {
  const current = computed(() => {
    const value = settings.value[name] as Value;
    if (value === undefined) return fallback;
    const counts = typeof allowed === "function" ? allowed(value) : allowed.includes(value);
    return counts ? value : fallback;
  });
  return {
    peek: () => current.peek(),
    get value(): Value {
      return current.value;
    },
    set value(value: Value) {
      const { [name]: _, ...others } = settings.peek();
      const isDefault = JSON.stringify(value) === JSON.stringify(fallback);
      settings.value = isDefault ? others : { ...others, [name]: value };
    },
  };
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  kindOf(value) === kindOf({});
