import type { ResultPage } from "@/lib/api/monitor";

/** Merges lists into one page, newest first. Pass up to `size + 1` rows a list, to detect a next page. */
export function mergeNewestPage<T extends { id: string }>(lists: T[][], size: number): ResultPage<T> {
  const all = lists.flat().sort((a, b) => (a.id < b.id ? 1 : -1));
  return { rows: all.slice(0, size), next: all.length > size ? all[size - 1]?.id : undefined };
}
