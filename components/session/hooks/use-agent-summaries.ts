import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { tasksApi } from "@/lib/api/monitor";
import { useTaskPollMs } from "../events/use-events";
import { useConsoleApi } from "./use-console";
import { BACKGROUND_POLL_MS, LIVE_POLL_MS } from "./use-polled-pages";

/** Polls each agent's endpoint, runner and task counts. Slow unless `live`, as the sidebar always polls. */
export function useAgentSummaries({ live = false } = {}) {
  const { names, api } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "agent-summaries", names],
    queryFn: () => api(tasksApi.countsByAgent, { query: { agent: names } }),
    refetchInterval: useTaskPollMs(live ? LIVE_POLL_MS : BACKGROUND_POLL_MS),
    placeholderData: keepPreviousData,
  });
}
