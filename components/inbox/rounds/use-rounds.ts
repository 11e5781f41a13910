import { useEffect, useMemo, useState } from "react";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import type { BiomeHistory } from "@/lib/client/biomes/history";
import { getRoundStatus, type RoundStatus } from "@/lib/client/requests/round-status";
import { type RequestIndex, type TrackedRequest, trackRequests } from "@/lib/client/requests/track-requests";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BiomeDocument } from "@/lib/protocol/biome";

const MAX_TIMER_MS = 3_600_000;

/** `undefined` outside a biome, and while one of the biome's documents is still loading. */
export function useRequestIndex(
  messages: InboxMessage[],
  history: BiomeHistory | undefined,
): RequestIndex | undefined {
  return useMemo(() => {
    try {
      return history && trackRequests(messages, history);
    } catch {
      return undefined;
    }
  }, [messages, history]);
}

/** The rounds' statuses. It renders again when a deadline changes one. */
export function useRoundStatuses(
  requests: TrackedRequest[],
  biome: Pick<BiomeDocument, "members">,
): RoundStatus[] {
  const [ticks, setTicks] = useState(0);
  const statuses = requests.map((request) => getRoundStatus(request, biome, Date.now() / 1000));
  const changesAt = Math.min(...statuses.map((status) => status.changesAt));
  useEffect(() => {
    if (changesAt === Infinity) return;
    const timer = setTimeout(
      () => setTicks(ticks + 1),
      Math.min(MAX_TIMER_MS, 1000 * changesAt - Date.now() + 20),
    );
    return () => clearTimeout(timer);
  }, [changesAt, ticks]);
  return statuses;
}

/** What a member that has been asked is doing. Only its owner can see whether its runner is up. */
export type WaitingState = "Working" | "Offline" | "Paused" | "Asked";

export function useWaitingStates(): (name: string) => WaitingState {
  const summaries = useAgentSummaries().data;
  return (name) => {
    const summary = summaries?.find(({ agent }) => agent === name);
    if (!summary) return "Asked";
    return summary.paused ? "Paused" : summary.runnerOnline ? "Working" : "Offline";
  };
}
