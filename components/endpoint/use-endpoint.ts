import { useQuery } from "@tanstack/react-query";
import { useConsole, useConsoleChange } from "@/components/keys/use-console";
import type { EndpointView, NewToken, TokenInfo } from "@/lib/a2a/model/endpoint";
import type { EndpointEdits } from "@/lib/a2a/model/endpoint-edits";
import { agentPath } from "@/lib/network/console-session";

export function useEndpoint(name: string) {
  const { names, ask } = useConsole();
  return useQuery({
    queryKey: ["console", "endpoint", name],
    async queryFn() {
      if (!names.includes(name)) throw new Error("Sign in to see this.");
      return ask<EndpointView>(agentPath(name, "endpoint"));
    },
    refetchInterval: 5000,
  });
}

export function useChangeEndpoint(name: string) {
  const { ask } = useConsole();
  return useConsoleChange((json: EndpointEdits) =>
    ask(agentPath(name, "endpoint"), { method: "PATCH", json }),
  );
}

export function useCreateToken(name: string) {
  const { ask } = useConsole();
  return useConsoleChange((json: NewToken) =>
    ask<TokenInfo & { token: string }>(agentPath(name, "tokens"), { json }),
  );
}

export function useRevokeToken(name: string) {
  const { ask } = useConsole();
  return useConsoleChange((id: string) => ask(agentPath(name, `tokens/${id}`), { method: "DELETE" }));
}
