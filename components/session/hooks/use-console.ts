import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { createApiClient, type RouteInput } from "@/lib/api/client";
import type { ConsoleRequest } from "@/lib/api/console-request";
import type { HttpResponse } from "@/lib/api/http/types";
import type { ApiRoute } from "@/lib/api/route";
import { hostedDemoAgents } from "@/lib/network/config";
import { useLedTeams } from "../biomes/led-teams";
import { isSignedIn } from "../settings/use-settings";
import { useSession } from "../unlocked-session";

/** Calls the console's HTTP API, authenticated as all of the user's signed-in agents at once. */
export function useConsoleApi() {
  const unlocked = useSession();
  const { session: consoleSession, agents, descriptor } = unlocked;
  const signedInAgents = () => agents.filter((agent) => isSignedIn(unlocked, agent));

  async function request(path: string, options: ConsoleRequest): Promise<HttpResponse> {
    const signers = signedInAgents().map(({ signer }) => signer);
    const signer = signers.find(({ prompts }) => !prompts) ?? signers[0];
    if (!signer) throw new Error("Sign in to see this.");
    await Promise.all(signers.map((each) => consoleSession.signIn(each)));
    return consoleSession.request(signer, path, options);
  }

  const own = signedInAgents().map(({ identity }) => identity.name);
  return {
    /** What can be queried without a wallet prompt: signed-in agents, the teams that they lead, and demo agents. */
    names: [...own, ...useLedTeams(own), ...hostedDemoAgents(descriptor)],
    api: createApiClient(request),
  };
}

/** A mutation that stays pending until every active console query has been refetched. */
export function useConsoleMutation<Input, Output>(change: (input: Input) => Promise<Output>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSettled: () => queries.invalidateQueries({ queryKey: ["console"] }),
  });
}

export function useRouteMutation<Route extends ApiRoute>(route: Route) {
  const { api } = useConsoleApi();
  return useConsoleMutation((input: RouteInput<Route>) => api(route, input));
}

/** Polls a route of one of the user's agents. */
export function useAgentApiQuery<Route extends ApiRoute>(
  route: Route,
  input: RouteInput<Route> & { name: string },
  refetchInterval: number,
) {
  const { names, api } = useConsoleApi();
  return useQuery({
    queryKey: ["console", route.path, input],
    async queryFn() {
      if (!names.includes(input.name)) throw new Error("Sign in to see this.");
      return api(route, input);
    },
    refetchInterval,
  });
}
