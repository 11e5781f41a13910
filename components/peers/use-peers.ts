import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useConsole, useConsoleChange, withQuery } from "@/components/keys/use-console";
import type { Call, Discovery, Peer, PeerEdit, PeerInput, Placed } from "@/lib/a2a/model/peers";
import { agentPath } from "@/lib/network/console-session";

export function usePeers(agent: string) {
  const { names, ask } = useConsole();
  return useQuery({
    queryKey: ["console", "peers", agent],
    async queryFn() {
      if (!names.includes(agent)) throw new Error("Sign in to see this.");
      return ask<Peer[]>(agentPath(agent, "peers"));
    },
    refetchInterval: 10_000,
  });
}

/** Keyed outside "console", so that invalidating those queries does not refetch every peer's card. */
export function useCard(agent: string, peer: string) {
  const { ask } = useConsole();
  return useQuery({
    queryKey: ["card", agent, peer],
    queryFn: () => ask<Discovery>(agentPath(agent, "peers/discover"), { json: { peer } }),
    staleTime: 60_000,
  });
}

/** Adds or replaces `peers`, or changes some fields of one. */
export function useSavePeers(agent: string) {
  const { ask } = useConsole();
  const queries = useQueryClient();
  return useConsoleChange((json: { peers: PeerInput[]; replace: boolean } | PeerEdit) =>
    ask(agentPath(agent, "peers"), { method: "peers" in json ? "POST" : "PATCH", json }).finally(
      () => void queries.resetQueries({ queryKey: ["card", agent] }),
    ),
  );
}

export function useRemovePeer(agent: string) {
  const { ask } = useConsole();
  return useConsoleChange((peer: string) =>
    ask(withQuery(agentPath(agent, "peers"), { peer }), { method: "DELETE" }),
  );
}

export function useCallPeer(agent: string) {
  const { ask } = useConsole();
  return useConsoleChange((json: Call) => ask<Placed>(agentPath(agent, "calls"), { json }));
}
