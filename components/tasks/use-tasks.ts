import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useConsole, useConsoleChange, withQuery } from "@/components/keys/use-console";
import { LIVE_MS } from "@/components/keys/use-live-pages";
import type { TaskState } from "@/lib/a2a/model/events";
import type {
  Activity,
  AgentStanding,
  OperatorAction,
  TaskDetail,
  TaskFilter,
} from "@/lib/a2a/model/monitor";
import { peerOfCaller } from "@/lib/a2a/model/peers";

const BACKGROUND_MS = 3000;
const MOST_CANCELS = 1000;

export type Filter = Omit<TaskFilter, "before"> & { agent: string[] };

/** Each agent's endpoint, runner and counts. The sidebar always asks, and so does so less often. */
export function useStandings({ live = false } = {}) {
  const { names, ask } = useConsole();
  return useQuery({
    queryKey: ["console", "standings", names],
    queryFn: () => ask<AgentStanding[]>(withQuery("/api/tasks/standings", { agent: names })),
    refetchInterval: live ? LIVE_MS : BACKGROUND_MS,
    placeholderData: keepPreviousData,
  });
}

export function countOf(callers: AgentStanding["callers"], state?: TaskState): number {
  const counts = callers.flatMap(({ counts }) => (state ? (counts[state] ?? []) : Object.values(counts)));
  return counts.reduce((sum, count) => sum + count, 0);
}

/** How many of an agent's tasks nobody will take unless the user does. */
export const waitingFor = ({ shared, runnerOnline, callers }: AgentStanding): number =>
  shared || runnerOnline ? 0 : countOf(callers, "queued");

/** How many of its outbound tasks have a question from their peer. */
export const askedOf = ({ callers }: AgentStanding): number =>
  countOf(
    callers.filter(({ id }) => peerOfCaller(id)),
    "input-required",
  );

export function useActivity(filter: Filter) {
  const { ask } = useConsole();
  return useQuery({
    queryKey: ["console", "activity", filter],
    queryFn: () => ask<Activity[]>(withQuery("/api/tasks/activity", filter)),
    refetchInterval: BACKGROUND_MS,
    placeholderData: keepPreviousData,
  });
}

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
    // Even one that has ended can get a late result, or a delivery.
    refetchInterval: ({ state }) => state.data && (state.data.task.endedAt ? 2 * LIVE_MS : LIVE_MS / 2),
    retry: false,
  });
}

export function useOperate(id: string) {
  const { ask } = useConsole();
  return useConsoleChange((json: OperatorAction) => ask<{ id: string }>(taskPath(id), { json }));
}

export function useCancelAll() {
  const { ask } = useConsole();
  return useConsoleChange(async (ids: string[]) => {
    for (let start = 0; start < ids.length; start += MOST_CANCELS)
      await ask("/api/tasks/cancel", { json: { ids: ids.slice(start, start + MOST_CANCELS) } });
  });
}
