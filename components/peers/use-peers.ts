import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useConsoleApi, useConsoleMutation } from "@/components/session/hooks/use-console";
import { type PeerEdit, type PeerInput, peersApi } from "@/lib/api/peers";

/** Keyed outside "console", so that invalidating those queries does not refetch every peer's card. */
export function usePeerDiscovery(name: string, peer: string) {
  const { api } = useConsoleApi();
  return useQuery({
    queryKey: ["card", name, peer],
    queryFn: () => api(peersApi.discover, { name, body: { peer } }),
    staleTime: 60_000,
  });
}

/** Adds or replaces `peers`, or changes some fields of one. */
export function useSavePeers(name: string) {
  const { api } = useConsoleApi();
  const queryClient = useQueryClient();
  return useConsoleMutation((body: { peers: PeerInput[]; replace: boolean } | PeerEdit) => {
    const saving = "peers" in body ? api(peersApi.save, { name, body }) : api(peersApi.edit, { name, body });
    return saving.finally(() => void queryClient.resetQueries({ queryKey: ["card", name] }));
  });
}
