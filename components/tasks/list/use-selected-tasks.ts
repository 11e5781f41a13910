import { useState } from "react";
import { useAction } from "@/components/ui/hooks/use-action";
import type { TaskSummary } from "@/lib/api/monitor";
import { type TaskListFilter, useUnfinishedTaskIds } from "../use-tasks";

const NONE: ReadonlySet<string> = new Set();

/**
 * The tasks selected for cancelling, among all that match the filter, not only the loaded `rows`. A task that
 * arrives later is never selected automatically. One that ends or stops matching is deselected.
 */
export function useSelectedTasks(filter: TaskListFilter, rows: TaskSummary[]) {
  const key = JSON.stringify(filter);
  const [state, setState] = useState({ key, checkedIds: NONE });
  if (state.key !== key) setState({ key, checkedIds: NONE });
  const { checkedIds } = state;
  // Ignore a "select all" response that arrives after the filter has changed.
  const update = (change: (checkedIds: ReadonlySet<string>) => Iterable<string>) =>
    setState((last) => (last.key === key ? { key, checkedIds: new Set(change(last.checkedIds)) } : last));

  const unfinished = useUnfinishedTaskIds(filter, checkedIds.size > 0);
  const open = new Set(unfinished.isPlaceholderData ? [] : unfinished.data?.ids);
  for (const { id, endedAt } of rows) {
    if (endedAt === null) open.add(id);
    else open.delete(id);
  }
  const selected = [...checkedIds].filter((id) => open.has(id));

  const selectAll = useAction(async () => {
    const { data } = await unfinished.refetch({ throwOnError: true });
    update(() => data?.ids ?? []);
  });
  const clear = () => update(() => NONE);
  return {
    selected,
    allSelected: selectAll.pending || (selected.length > 0 && selected.length === open.size),
    error: selectAll.error,
    has: (id: string) => checkedIds.has(id) && open.has(id),
    select: (id: string, checked: boolean) =>
      update((previous) => (checked ? [...previous, id] : [...previous].filter((each) => each !== id))),
    selectAll: (checked: boolean) => (checked ? selectAll.run() : clear()),
    clear,
  };
}
