import { view } from "../state/view";

/** The version of what is in the browser's storage. `migration.ts` reads the earlier one. */
const VERSION = 2;

/**
 * JSON values by id, in the browser's storage. Each has a key of its own, so two tabs never
 * rewrite each other's. What a full or blocked storage refuses lasts as long as the page does,
 * and so does everything in an embed.
 */
export function stored<Value>(
  area: "localStorage" | "sessionStorage",
  name: string,
  isValid: (value: unknown) => value is Value,
  version = VERSION,
) {
  const prefix = `tapewalk.v${version}.${name}`;
  const inMemory = new Map<string, Value>();

  /** Undefined if the storage refused. */
  function using<Result>(action: (storage: Storage) => Result): Result | undefined {
    try {
      return view === "embed" ? undefined : action(window[area]);
    } catch {
      return undefined;
    }
  }

  function read(id: string): Value | null {
    const value: unknown =
      inMemory.get(id) ?? using((storage) => JSON.parse(storage.getItem(prefix + id) ?? "null"));
    return isValid(value) ? value : null;
  }

  /** Returns false if the storage refused it. */
  function write(id: string, value: Value): boolean {
    inMemory.set(id, value);
    using((storage) => {
      storage.setItem(prefix + id, JSON.stringify(value));
      inMemory.delete(id);
    });
    return view === "embed" || !inMemory.has(id);
  }

  /** Removes the storage's copy, and leaves one that it refused. */
  const unstore = (id: string) => using((storage) => storage.removeItem(prefix + id));

  function remove(id: string): void {
    inMemory.delete(id);
    unstore(id);
  }

  function all(): [id: string, value: Value][] {
    const keys = using(Object.keys)?.filter((key) => key.startsWith(prefix)) ?? [];
    const ids = new Set([...keys.map((key) => key.slice(prefix.length)), ...inMemory.keys()]);
    return [...ids].flatMap((id) => {
      const value = read(id);
      return value === null ? [] : [[id, value]];
    });
  }

  /** Offers the storage again all that it refused. Returns whether it now has everything. */
  const retry = () => [...inMemory].map(([id, value]) => write(id, value)).every(Boolean);

  return { read, write, unstore, remove, all, retry };
}

/** `crypto.randomUUID` is missing on a page served over plain HTTP, as in a classroom. */
export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
