import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useSearchParams } from "next/navigation";
import { useConsoleApi, useConsoleMutation, withQuery } from "@/components/session/hooks/use-console";
import { LIVE_POLL_MS } from "@/components/session/hooks/use-live-pages";
import type { TaskState } from "@/lib/a2a/task/events";
import type {
  AgentTaskCounts,
  CountsByState,
  OperatorAction,
  SearchCoverage,
  TaskActivity,
  TaskCounts,
  TaskDetail,
  TaskFilter,
} from "@/lib/api/monitor";

const BACKGROUND_POLL_MS = 3000;
const MAX_POLL_MS = 10_000;
const MAX_CANCEL_BATCH = 1000;

export type TaskListFilter = Omit<TaskFilter, "before"> & { agent: string[] };

/** Polls each agent's endpoint, runner and task counts. Slow unless `live`, as the sidebar always polls. */
export function useAgentSummaries({ live = false } = {}) {
  const { names, fetchJson } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "standings", names],
    queryFn: () => fetchJson<AgentTaskCounts[]>(withQuery("/api/tasks/standings", { agent: names })),
    refetchInterval: live ? LIVE_POLL_MS : BACKGROUND_POLL_MS,
    placeholderData: keepPreviousData,
  });
}

const countInState = (parties: { counts: CountsByState }[], state: TaskState): number =>
  parties.reduce((sum, { counts }) => sum + (counts[state] ?? 0), 0);

/** Counts the agent's queued tasks that the user must answer by hand, because no runner is online. */
export const countUnattendedTasks = ({ shared, runnerOnline, callers }: AgentTaskCounts): number =>
  shared || runnerOnline ? 0 : countInState(callers, "queued");

export const countPeerQuestions = ({ peers }: AgentTaskCounts): number =>
  countInState(peers, "input-required");

/** Polls `/api/tasks/<route>` with the filter. The interval grows when the console responds slowly. */
function useFilteredQuery<T>(
  route: string,
  filter: TaskListFilter,
  intervalMs: number,
  { enabled = true } = {},
) {
  const { fetchJson } = useConsoleApi();
  return useQuery({
    queryKey: ["console", route, filter],
    async queryFn() {
      const startedAt = performance.now();
      const answer = await fetchJson<T>(withQuery(`/api/tasks/${route}`, filter));
      return { answer, tookMs: performance.now() - startedAt };
    },
    select: ({ answer }) => answer,
    refetchInterval: ({ state }) =>
      Math.min(MAX_POLL_MS, intervalMs * Math.ceil((10 * (state.data?.tookMs ?? 0)) / intervalMs || 1)),
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled,
  });
}

export const useTaskCounts = (filter: TaskListFilter) =>
  useFilteredQuery<TaskCounts>("counts", filter, LIVE_POLL_MS);

export const useTaskActivity = (filter: TaskListFilter) =>
  useFilteredQuery<TaskActivity[]>("activity", filter, BACKGROUND_POLL_MS);

export const useUnfinishedTaskIds = (filter: TaskListFilter, enabled: boolean) =>
  useFilteredQuery<{ ids: string[] } & SearchCoverage>("unfinished", filter, BACKGROUND_POLL_MS, { enabled });

const taskPath = (id: string): string => `/api/tasks/${encodeURIComponent(id)}`;

/** A task with all its events. Each refresh fetches only the new ones. */
export function useTask(id: string) {
  const { fetchJson } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "task", id],
    async queryFn({ client, queryKey }) {
      const known = client.getQueryData<TaskDetail>(queryKey)?.events ?? [];
      const detail = await fetchJson<TaskDetail>(`${taskPath(id)}?after=${known.length}`);
      return { ...detail, events: [...known, ...detail.events] };
    },
    // Keep polling a finished task, more slowly: it can still get a late result or a webhook delivery.
    refetchInterval: ({ state }) =>
      state.data && (state.data.task.endedAt ? 2 * LIVE_POLL_MS : LIVE_POLL_MS / 2),
    retry: false,
  });
}

export function useTaskAction(id: string) {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation((json: OperatorAction) => fetchJson<{ id: string }>(taskPath(id), { json }));
}

/** Cancels tasks in batches, and resolves to the number that were cancelled. */
export function useCancelTasks() {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation(async (ids: string[]) => {
    let count = 0;
    for (let start = 0; start < ids.length; start += MAX_CANCEL_BATCH) {
      const json = { ids: ids.slice(start, start + MAX_CANCEL_BATCH) };
      count += (await fetchJson<{ canceled: string[] }>("/api/tasks/cancel", { json })).canceled.length;
    }
    return count;
  });
}

/** The task list's filters as a query string. A task's URL carries it, so that going back keeps them. */
export function useFilterQueryString(): string {
  const query = useSearchParams().toString();
  return query && `?${query}`;
}
