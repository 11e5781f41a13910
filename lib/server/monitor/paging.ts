import type { Page } from "@/lib/a2a/model/monitor";

/** The newest `size` rows of several lists, and the cursor for those after them. Each list has up to one more. */
export function newestOf<T extends { id: string }>(lists: T[][], size: number): Page<T> {
  const all = lists.flat().sort((a, b) => (a.id < b.id ? 1 : -1));
  return { rows: all.slice(0, size), next: all.length > size ? all[size - 1]?.id : undefined };
}
