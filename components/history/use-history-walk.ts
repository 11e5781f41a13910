import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMailStore } from "@/components/session/mail/mail-context";
import type { Agent } from "@/lib/client/agent";
import type { WalkResult } from "@/lib/client/history/walk";
import type { Root } from "@/lib/protocol/root";

export function useHistoryWalk(agent: Agent, root: Root): UseQueryResult<WalkResult> {
  const mail = useMailStore();
  return useQuery({
    queryKey: ["walk", agent.identity.name, root],
    queryFn: () => mail.walkHistory(agent, root),
    retry: false,
    refetchOnWindowFocus: false,
    structuralSharing: false,
    // The result holds decrypted text, so drop it from the cache as soon as it is unused.
    gcTime: 0,
  });
}
