import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useConsoleApi, useConsoleMutation, withQuery } from "@/components/session/hooks/use-console";
import { agentApiPath } from "@/lib/api/console-session";
import type { Discovery, Peer, PeerCall, PeerEdit, PeerInput, PlacedCall } from "@/lib/api/peers";

export function usePeers(agent: string) {
  const { names, fetchJson } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "peers", agent],
    async queryFn() {
      if (!names.includes(agent)) throw new Error("Sign in to see this.");
      return fetchJson<Peer[]>(agentApiPath(agent, "peers"));
    },
    refetchInterval: 10_000,
  });
}

/** Keyed outside "console", so that invalidating those queries does not refetch every peer's card. */
export function usePeerDiscovery(agent: string, peer: string) {
  const { fetchJson } = useConsoleApi();
  return useQuery({
    queryKey: ["card", agent, peer],
    queryFn: () => fetchJson<Discovery>(agentApiPath(agent, "peers/discover"), { json: { peer } }),
    staleTime: 60_000,
  });
}

/** Adds or replaces `peers`, or changes some fields of one. */
export function useSavePeers(agent: string) {
  const { fetchJson } = useConsoleApi();
  const queryClient = useQueryClient();
  return useConsoleMutation((json: { peers: PeerInput[]; replace: boolean } | PeerEdit) =>
    fetchJson(agentApiPath(agent, "peers"), { method: "peers" in json ? "POST" : "PATCH", json }).finally(
      () => void queryClient.resetQueries({ queryKey: ["card", agent] }),
    ),
  );
}

export function useRemovePeer(agent: string) {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation((peer: string) =>
    fetchJson(withQuery(agentApiPath(agent, "peers"), { peer }), { method: "DELETE" }),
  );
}

export function useCallPeer(agent: string) {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation((json: PeerCall) =>
    fetchJson<PlacedCall>(agentApiPath(agent, "calls"), { json }),
  );
}
