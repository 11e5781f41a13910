import { useState } from "react";
import { useAction } from "@/components/ui/hooks/use-action";
import type { ActivityRow } from "@/lib/client/activity/feed";
import { type TaskListFilter, useUnfinishedTaskIds } from "../use-tasks";

const NONE: ReadonlySet<string> = new Set();

type TaskSelection = {
  /** The filter that the selection was made under. */
  key: string;
  checkedIds: ReadonlySet<string>;
  /** Set while "select all" waits for its ids: the tasks that the user has unchecked since. */
  exceptIds?: ReadonlySet<string> | undefined;
};

const toggle = (ids: ReadonlySet<string>, id: string, include: boolean): ReadonlySet<string> =>
  new Set(include ? [...ids, id] : [...ids].filter((each) => each !== id));

/**
 * The tasks selected for cancelling, among all that match the filter, not only the loaded `rows`. A task that
 * arrives later is never selected automatically. One that ends or stops matching is deselected.
 */
export function useSelectedTasks(filter: TaskListFilter, rows: ActivityRow[]) {
  const key = JSON.stringify(filter);
  const [state, setState] = useState<TaskSelection>({ key, checkedIds: NONE });
  if (state.key !== key) setState({ key, checkedIds: NONE });
  const { checkedIds } = state;
  // Ignore a "select all" response that arrives after the filter has changed.
  const update = (change: (last: TaskSelection) => Partial<TaskSelection>) =>
    setState((last) => (last.key === key ? { ...last, ...change(last) } : last));

  const unfinished = useUnfinishedTaskIds(filter, checkedIds.size > 0);
  const open = new Set(unfinished.isPlaceholderData ? [] : unfinished.data?.ids);
  for (const { id, endedAt } of rows) {
    if (endedAt === null) open.add(id);
    else open.delete(id);
  }
  const selected = [...checkedIds].filter((id) => open.has(id));

  const loadAll = useAction(async () => {
    const { data } = await unfinished.refetch({ throwOnError: true });
    update(({ exceptIds }) =>
      exceptIds
        ? { checkedIds: new Set(data?.ids.filter((id) => !exceptIds.has(id))), exceptIds: undefined }
        : {},
    );
  });
  const exceptIds = loadAll.pending ? state.exceptIds : undefined;
  const clear = () => update(() => ({ checkedIds: NONE, exceptIds: undefined }));
  return {
    selected,
    allSelected: exceptIds ? exceptIds.size === 0 : selected.length > 0 && selected.length === open.size,
    error: loadAll.error,
    has: (id: string) => (exceptIds ? !exceptIds.has(id) : checkedIds.has(id)) && open.has(id),
    select: (id: string, checked: boolean) =>
      update((last) => ({
        checkedIds: toggle(last.checkedIds, id, checked),
        exceptIds: last.exceptIds && toggle(last.exceptIds, id, !checked),
      })),
    selectAll(checked: boolean): void {
      if (!checked) {
        clear();
        return;
      }
      update(() => ({ exceptIds: NONE }));
      void loadAll.run();
    },
    clear,
  };
}
