import { useMutation, useQueryClient } from "@tanstack/react-query";
import { createApiClient } from "@/lib/api/client";
import type { ConsoleRequest } from "@/lib/api/console-request";
import { hostedDemoAgents } from "@/lib/network/config";
import { isSignedIn } from "../settings/use-settings";
import { useSession } from "../unlocked-session";

/** Calls the console's HTTP API, authenticated as all of the user's signed-in agents at once. */
export function useConsoleApi() {
  const unlocked = useSession();
  const { session: consoleSession, agents, descriptor } = unlocked;
  const signedInAgents = () => agents.filter((agent) => isSignedIn(unlocked, agent));

  async function request(path: string, options: ConsoleRequest): Promise<Response> {
    const signers = signedInAgents().map(({ signer }) => signer);
    const signer = signers.find(({ prompts }) => !prompts) ?? signers[0];
    if (!signer) throw new Error("Sign in to see this.");
    await Promise.all(signers.map((each) => consoleSession.signIn(each)));
    return consoleSession.request(signer, path, options);
  }

  return {
    /** The agents that can be queried without a wallet prompt: signed-in ones and the demo agents. */
    names: [...signedInAgents().map(({ identity }) => identity.name), ...hostedDemoAgents(descriptor)],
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
