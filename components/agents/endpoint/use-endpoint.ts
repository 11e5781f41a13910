import { useQuery } from "@tanstack/react-query";
import { useConsoleApi, useConsoleMutation } from "@/components/session/hooks/use-console";
import type { NewToken } from "@/lib/a2a/endpoint";
import { type EndpointEdits, endpointApi } from "@/lib/api/endpoint";

export function useEndpoint(name: string) {
  const { names, api } = useConsoleApi();
  return useQuery({
    queryKey: ["console", "endpoint", name],
    async queryFn() {
      if (!names.includes(name)) throw new Error("Sign in to see this.");
      return api(endpointApi.read, { name });
    },
    refetchInterval: 5000,
  });
}

export function useChangeEndpoint(name: string) {
  const { api } = useConsoleApi();
  return useConsoleMutation((body: EndpointEdits) => api(endpointApi.edit, { name, body }));
}

export function useCreateToken(name: string) {
  const { api } = useConsoleApi();
  return useConsoleMutation((body: NewToken) => api(endpointApi.createToken, { name, body }));
}

export function useRevokeToken(name: string) {
  const { api } = useConsoleApi();
  return useConsoleMutation((id: string) => api(endpointApi.revokeToken, { name, id }));
}
