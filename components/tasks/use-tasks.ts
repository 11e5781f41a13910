import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useSearchParams } from "next/navigation";
import { useConsole, useConsoleChange, withQuery } from "@/components/keys/use-console";
import { LIVE_MS } from "@/components/keys/use-live-pages";
import type { TaskState } from "@/lib/a2a/model/events";
import type {
  Activity,
  AgentStanding,
  Counts,
  OperatorAction,
  Searched,
  TaskCounts,
  TaskDetail,
  TaskFilter,
} from "@/lib/a2a/model/monitor";

const BACKGROUND_MS = 3000;
const SLOWEST_REFRESH_MS = 10_000;
const MOST_CANCELS = 1000;

export type Filter = Omit<TaskFilter, "before"> & { agent: string[] };

/** Polls each agent's endpoint, runner and task counts. Slow unless `live`, as the sidebar always polls. */
export function useStandings({ live = false } = {}) {
  const { names, ask } = useConsole();
  return useQuery({
    queryKey: ["console", "standings", names],
    queryFn: () => ask<AgentStanding[]>(withQuery("/api/tasks/standings", { agent: names })),
    refetchInterval: live ? LIVE_MS : BACKGROUND_MS,
    placeholderData: keepPreviousData,
  });
}

const countOf = (parties: { counts: Counts }[], state: TaskState): number =>
  parties.reduce((sum, { counts }) => sum + (counts[state] ?? 0), 0);

/** Counts the agent's queued tasks that the user must answer by hand, because no runner is online. */
export const waitingFor = ({ shared, runnerOnline, callers }: AgentStanding): number =>
  shared || runnerOnline ? 0 : countOf(callers, "queued");

export const askedOf = ({ peers }: AgentStanding): number => countOf(peers, "input-required");

/** Polls `/api/tasks/<route>` with the filter. The interval grows when the console responds slowly. */
function useFiltered<T>(route: string, filter: Filter, everyMs: number, { enabled = true } = {}) {
  const { ask } = useConsole();
  return useQuery({
    queryKey: ["console", route, filter],
    async queryFn() {
      const began = performance.now();
      const answer = await ask<T>(withQuery(`/api/tasks/${route}`, filter));
      return { answer, tookMs: performance.now() - began };
    },
    select: ({ answer }) => answer,
    refetchInterval: ({ state }) =>
      Math.min(SLOWEST_REFRESH_MS, everyMs * Math.ceil((10 * (state.data?.tookMs ?? 0)) / everyMs || 1)),
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled,
  });
}

export const useCounts = (filter: Filter) => useFiltered<TaskCounts>("counts", filter, LIVE_MS);

export const useActivity = (filter: Filter) => useFiltered<Activity[]>("activity", filter, BACKGROUND_MS);

export const useUnfinished = (filter: Filter, enabled: boolean) =>
  useFiltered<{ ids: string[] } & Searched>("unfinished", filter, BACKGROUND_MS, { enabled });

const taskPath = (id: string): string => `/api/tasks/${encodeURIComponent(id)}`;

/** A task with all its events. Each refresh fetches only the new ones. */
export function useTask(id: string) {
  const { ask } = useConsole();
  return useQuery({
    queryKey: ["console", "task", id],
    async queryFn({ client, queryKey }) {
      const known = client.getQueryData<TaskDetail>(queryKey)?.events ?? [];
      const detail = await ask<TaskDetail>(`${taskPath(id)}?after=${known.length}`);
      return { ...detail, events: [...known, ...detail.events] };
    },
    // Keep polling a finished task, more slowly: it can still get a late result or a webhook delivery.
    refetchInterval: ({ state }) => state.data && (state.data.task.endedAt ? 2 * LIVE_MS : LIVE_MS / 2),
    retry: false,
  });
}

export function useOperate(id: string) {
  const { ask } = useConsole();
  return useConsoleChange((json: OperatorAction) => ask<{ id: string }>(taskPath(id), { json }));
}

/** Cancels tasks in batches, and resolves to the number that were cancelled. */
export function useCancelAll() {
  const { ask } = useConsole();
  return useConsoleChange(async (ids: string[]) => {
    let count = 0;
    for (let start = 0; start < ids.length; start += MOST_CANCELS) {
      const json = { ids: ids.slice(start, start + MOST_CANCELS) };
      count += (await ask<{ canceled: string[] }>("/api/tasks/cancel", { json })).canceled.length;
    }
    return count;
  });
}

/** The task list's filters as a query string. A task's URL carries it, so that going back keeps them. */
export function useFilterQuery(): string {
  const query = useSearchParams().toString();
  return query && `?${query}`;
}
