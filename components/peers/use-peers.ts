import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useConsole, useConsoleChange, withQuery } from "@/components/keys/use-console";
import type { Call, Discovery, Peer, PeerInput, Placed } from "@/lib/a2a/model/peers";
import { agentPath } from "@/lib/network/console-session";

export function usePeers(agent: string) {
  const { names, ask } = useConsole();
  return useQuery({
    queryKey: ["console", "peers", agent],
    async queryFn() {
      if (!names.includes(agent)) throw new Error("Sign in to see this.");
      return ask<Peer[]>(agentPath(agent, "peers"));
    },
  });
}

/** Apart from the console's other queries, so that a change there does not ask every peer again. */
export function useCard(agent: string, peer: string) {
  const { ask } = useConsole();
  return useQuery({
    queryKey: ["card", agent, peer],
    queryFn: () => ask<Discovery>(agentPath(agent, "peers/discover"), { json: { peer } }),
    staleTime: 60_000,
  });
}

export function useSavePeers(agent: string) {
  const { ask } = useConsole();
  const queries = useQueryClient();
  return useConsoleChange(async (peers: PeerInput[]) => {
    await ask(agentPath(agent, "peers"), { json: { peers } });
    void queries.resetQueries({ queryKey: ["card", agent] });
  });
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
