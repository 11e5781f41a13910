import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useTaskPollMs } from "@/components/session/events/use-events";
import { useConsoleApi, useConsoleMutation } from "@/components/session/hooks/use-console";
import {
  BACKGROUND_POLL_MS,
  LIVE_POLL_MS,
  usePolledPages,
} from "@/components/session/hooks/use-polled-pages";
import { useCurrentUrl } from "@/components/ui/routing/current-url";
import type { TaskState } from "@/lib/a2a/task/events";
import type { RouteInput } from "@/lib/api/client";
import {
  type AgentTaskCounts,
  type CountsByState,
  MAX_CANCEL_BATCH,
  type OperatorAction,
  type TaskDetail,
  type TaskFilter,
  tasksApi,
} from "@/lib/api/monitor";
import type { ApiRoute } from "@/lib/api/route";
import { type FeedFilter, readFeedPage, toTaskRows } from "@/lib/client/activity/feed";
import { isRetryable } from "@/lib/network/errors";
import { useActivityClient } from "./use-turns";

const MAX_POLL_MS = 10_000;

export type TaskListFilter = Omit<TaskFilter, "before"> & { agent: string[] };

const countInState = (parties: { counts: CountsByState }[], state: TaskState): number =>
  parties.reduce((sum, { counts }) => sum + (counts[state] ?? 0), 0);

/** Counts the agent's queued tasks that the user must answer by hand, because no runner is online. */
export const countUnattendedTasks = ({ shared, runnerOnline, callers }: AgentTaskCounts): number =>
  shared || runnerOnline ? 0 : countInState(callers, "queued");

export const countPeerQuestions = ({ peers }: AgentTaskCounts): number =>
  countInState(peers, "input-required");

export function useTaskPages(filter: TaskListFilter) {
  const client = useActivityClient();
  async function fetchPage(before: string) {
    const { rows, next } = await client.api(tasksApi.list, { query: { ...filter, before } });
    return { rows: await toTaskRows(client, rows), next };
  }
  return usePolledPages(["tasks", filter], fetchPage, useTaskPollMs(LIVE_POLL_MS));
}

/** Turns and tasks in one list, starting at the cursor `from`. */
export function useFeedPages(filter: FeedFilter, from = "") {
  const client = useActivityClient(filter.agents);
  const fetchPage = (before: string) => readFeedPage(client, filter, before || from);
  return usePolledPages(["activity", filter, from], fetchPage, useTaskPollMs(LIVE_POLL_MS));
}

/** Polls the console. The interval grows when it responds slowly. */
function useAdaptivePoll<Route extends ApiRoute>(
  route: Route,
  input: RouteInput<Route>,
  everyMs: number,
  enabled = true,
) {
  const intervalMs = useTaskPollMs(everyMs);
  const { api } = useConsoleApi();
  return useQuery({
    queryKey: ["console", route.path, input],
    async queryFn() {
      const startedAt = performance.now();
      const answer = await api(route, input);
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

export const useTaskCounts = (query: TaskListFilter) =>
  useAdaptivePoll(tasksApi.counts, { query }, LIVE_POLL_MS);

export const useTaskActivity = (query: TaskListFilter) =>
  useAdaptivePoll(tasksApi.activity, { query }, BACKGROUND_POLL_MS);

export const useUnfinishedTaskIds = (query: TaskListFilter, enabled: boolean) =>
  useAdaptivePoll(tasksApi.unfinished, { query }, BACKGROUND_POLL_MS, enabled);

/** A task with all its events. Each refresh fetches only the new ones. */
export function useTask(id: string) {
  const everyMs = useTaskPollMs(LIVE_POLL_MS);
  const { api } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "task", id],
    async queryFn({ client, queryKey }) {
      const known = client.getQueryData<TaskDetail>(queryKey)?.events ?? [];
      const detail = await api(tasksApi.read, { id, query: { after: known.length } });
      return { ...detail, events: [...known, ...detail.events] };
    },

    refetchInterval({ state: { data, error } }) {
      if (!data) return isRetryable(error) && BACKGROUND_POLL_MS;
      // Keep polling a finished task, more slowly: it can still get a late result or a webhook delivery.
      return data.task.endedAt ? 2 * LIVE_POLL_MS : everyMs / 2;
    },
    retry: false,
  });
}

export function useTaskAction(id: string) {
  const { api } = useConsoleApi();
  return useConsoleMutation((body: OperatorAction) => api(tasksApi.act, { id, body }));
}

/** Cancels tasks in batches, and resolves to the number that were cancelled. */
export function useCancelTasks() {
  const { api } = useConsoleApi();
  return useConsoleMutation(async (ids: string[]) => {
    let count = 0;
    for (let start = 0; start < ids.length; start += MAX_CANCEL_BATCH) {
      const body = { ids: ids.slice(start, start + MAX_CANCEL_BATCH) };
      count += (await api(tasksApi.cancel, { body })).canceled.length;
    }
    return count;
  });
}

/** The task list's filters as a query string. A task's URL carries it, so that going back keeps them. */
export function useFilterQueryString(): string {
  const query = useCurrentUrl().searchParams.toString();
  return query && `?${query}`;
}
