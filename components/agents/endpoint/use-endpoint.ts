import { useQuery } from "@tanstack/react-query";
import { useConsoleApi, useConsoleMutation } from "@/components/session/hooks/use-console";
import type { EndpointView, NewToken, TokenInfo } from "@/lib/a2a/endpoint";
import { agentApiPath } from "@/lib/api/console-session";
import type { EndpointEdits } from "@/lib/api/endpoint-edits";

export function useEndpoint(name: string) {
  const { names, fetchJson } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "endpoint", name],
    async queryFn() {
      if (!names.includes(name)) throw new Error("Sign in to see this.");
      return fetchJson<EndpointView>(agentApiPath(name, "endpoint"));
    },
    refetchInterval: 5000,
  });
}

export function useChangeEndpoint(name: string) {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation((json: EndpointEdits) =>
    fetchJson(agentApiPath(name, "endpoint"), { method: "PATCH", json }),
  );
}

export function useCreateToken(name: string) {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation((json: NewToken) =>
    fetchJson<TokenInfo & { token: string }>(agentApiPath(name, "tokens"), { json }),
  );
}

export function useRevokeToken(name: string) {
  const { fetchJson } = useConsoleApi();
  return useConsoleMutation((id: string) =>
    fetchJson(agentApiPath(name, `tokens/${id}`), { method: "DELETE" }),
  );
}
