/** The server's fixed lists, each fetched when first needed. */
import { signal } from "@preact/signals";
import { get } from "../api/client";
import { retries } from "../api/retries";
import type { Example } from "../api/types";

function fetchedOnce<Item>(fetchItems: () => Promise<Item[]>) {
  const items = signal<Item[]>([]);
  const failed = signal(false);
  let pending: Promise<void> | null = null;
  async function load(): Promise<void> {
    try {
      items.value = await fetchItems();
      failed.value = false;
    } catch {
      failed.value = true;
      pending = null;
    }
  }
  const loadOnce = () => (pending ??= load());
  retries.subscribe(() => failed.peek() && loadOnce());
  return { items, failed, load: loadOnce };
}

export const gallery = fetchedOnce(() => get<Example[]>("examples"));
export const operations = fetchedOnce(() => get<{ name: string; family: string }[]>("ops"));
