import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useMailContext } from "@/components/inbox/mail-context";
import type { Agent } from "@/lib/client/agent";
import type { Walk } from "@/lib/client/history/walk";
import type { Root } from "@/lib/protocol/root";

export function useWalk(agent: Agent, root: Root): UseQueryResult<Walk> {
  const mail = useMailContext();
  return useQuery({
    queryKey: ["walk", agent.identity.name, root],
    queryFn: () => mail.walk(agent, root),
    retry: false,
    refetchOnWindowFocus: false,
    structuralSharing: false,
    // The result holds decrypted text, so drop it from the cache as soon as it is unused.
    gcTime: 0,
  });
}
