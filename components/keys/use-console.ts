import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { ConsoleRequest } from "@/lib/network/console-request";
import { hostedDemoAgents } from "@/lib/network/descriptor";
import { useDesk } from "./desk";
import { isSignedIn } from "./use-settings";

export type ConsoleAccess = {
  /** The agents that can be queried without a wallet prompt: signed-in ones and the demo agents. */
  names: string[];
  request(path: string, request?: ConsoleRequest): Promise<Response>;
  ask<T>(path: string, request?: ConsoleRequest): Promise<T>;
};

/** Calls the console's HTTP API, authenticated as all of the user's signed-in agents at once. */
export function useConsole(): ConsoleAccess {
  const desk = useDesk();
  const { session, agents, descriptor } = desk;
  const reachable = () => agents.filter((agent) => isSignedIn(desk, agent));

  async function request(path: string, options?: ConsoleRequest): Promise<Response> {
    const signers = reachable().map(({ signer }) => signer);
    const signer = signers.find(({ prompts }) => !prompts) ?? signers[0];
    if (!signer) throw new Error("Sign in to see this.");
    await Promise.all(signers.map((each) => session.signIn(each)));
    return session.request(signer, path, options);
  }

  return {
    names: [...reachable().map(({ identity }) => identity.name), ...hostedDemoAgents(descriptor)],
    request,
    ask: async (path, options) => (await request(path, options)).json(),
  };
}

/** A mutation that stays pending until every active console query has been refetched. */
export function useConsoleChange<Input, Output>(change: (input: Input) => Promise<Output>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSettled: () => queries.invalidateQueries({ queryKey: ["console"] }),
  });
}

/** Appends a query string. An array repeats its parameter, and empty values are omitted. */
export function withQuery(path: string, fields: Record<string, string | string[] | undefined>): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value || []].flat().map((each) => [name, each]),
  );
  return `${path}?${new URLSearchParams(pairs)}`;
}
