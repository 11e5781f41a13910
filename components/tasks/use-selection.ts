import { useState } from "react";
import { useAction } from "@/components/ui/use-action";
import type { TaskSummary } from "@/lib/a2a/model/monitor";
import { type Filter, useUnfinished } from "./use-tasks";

const NONE: ReadonlySet<string> = new Set();

/**
 * The tasks selected for cancelling, among all that match the filter, not only the loaded `rows`. A task that
 * arrives later is never selected automatically. One that ends or stops matching is deselected.
 */
export function useSelection(filter: Filter, rows: TaskSummary[]) {
  const key = JSON.stringify(filter);
  const [state, setState] = useState({ key, ticked: NONE });
  if (state.key !== key) setState({ key, ticked: NONE });
  const { ticked } = state;
  // Ignore a "select all" response that arrives after the filter has changed.
  const update = (change: (ticked: ReadonlySet<string>) => Iterable<string>) =>
    setState((last) => (last.key === key ? { key, ticked: new Set(change(last.ticked)) } : last));

  const unfinished = useUnfinished(filter, ticked.size > 0);
  const open = new Set(unfinished.isPlaceholderData ? [] : unfinished.data?.ids);
  for (const { id, endedAt } of rows) {
    if (endedAt === null) open.add(id);
    else open.delete(id);
  }
  const selected = [...ticked].filter((id) => open.has(id));

  const selectAll = useAction(async () => {
    const { data } = await unfinished.refetch({ throwOnError: true });
    update(() => data?.ids ?? []);
  });
  const clear = () => update(() => NONE);
  return {
    selected,
    all: selectAll.pending || (selected.length > 0 && selected.length === open.size),
    error: selectAll.error,
    has: (id: string) => ticked.has(id) && open.has(id),
    tick: (id: string, checked: boolean) =>
      update((last) => (checked ? [...last, id] : [...last].filter((each) => each !== id))),
    tickAll: (checked: boolean) => (checked ? selectAll.run() : clear()),
    clear,
  };
}
