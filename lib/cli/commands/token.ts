import * as z from "zod";
import type { EndpointView, NewToken } from "@/lib/a2a/endpoint";
import { type ConsoleRequest, parseConsoleResponse } from "@/lib/api/console-request";
import { agentApiPath } from "@/lib/api/console-session";
import { formatIsoTime } from "@/lib/client/history/transcript";
import { formatError } from "@/lib/network/errors";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { escapeControlChars, printJson } from "../output";
import { publishEndpointUrl } from "../publish-endpoint";

const createdSchema = z.object({
  id: z.string(),
  label: z.string(),
  token: z.string(),
  trusted: z.boolean(),
  url: z.string(),
});

export async function tokenCreateCommand(
  label: string,
  options: AgentCommandOptions & Omit<NewToken, "label">,
): Promise<void> {
  const client = await openAgentClient(options);
  const { agent, connection } = client;
  const path = agentApiPath(agent.identity.name, "tokens");
  const json = { label, replyWindow: options.replyWindow, trusted: options.trusted };
  const created = await parseConsoleResponse(
    createdSchema,
    await connection.session.request(agent.signer, path, { json }),
  );
  // The token is shown only once, so nothing may fail before it is.
  await publishEndpointUrl(client, created.url).catch((error: unknown) =>
    console.error(`The endpoint's URL was not published in ENS. ${formatError(error)}`),
  );
  if (options.json) return printJson(created);
  console.error(`This token is for ${created.url}. It is shown only once.`);
  console.log(created.token);
}

/** Loads the agent's endpoint, and returns it with a function for further API requests. */
async function openEndpoint(options: AgentCommandOptions) {
  const { agent, connection } = await openAgentClient(options);
  const ask = async (route: string, request?: ConsoleRequest): Promise<EndpointView> =>
    (
      await connection.session.request(agent.signer, agentApiPath(agent.identity.name, route), request)
    ).json();
  return { name: agent.identity.name, endpoint: await ask("endpoint"), ask };
}

const NO_CALLERS_NOTICE =
  'The agent has no tokens, and takes no calls. Use "token create", or "token allow-local" to let local callers in.';

export async function tokenListCommand(options: AgentCommandOptions): Promise<void> {
  const { tokens, callers } = (await openEndpoint(options)).endpoint;
  if (options.json) return printJson(tokens);
  if (tokens.length === 0)
    console.error(callers === "nobody" ? NO_CALLERS_NOTICE : "The agent has no tokens.");
  for (const { id, label, createdAt, trusted, replyWindow } of tokens) {
    const columns = [
      id,
      formatIsoTime(createdAt / 1000),
      label,
      trusted && "trusted",
      replyWindow && `waits ${replyWindow} s`,
    ];
    console.log(escapeControlChars(columns.filter(Boolean).join("  ")));
  }
}

export async function tokenRevokeCommand(typed: string, options: AgentCommandOptions): Promise<void> {
  const { name, endpoint, ask } = await openEndpoint(options);
  const normalize = (text: string) => text.trim().normalize().toLowerCase();
  const matching = endpoint.tokens.filter(({ id, label }) =>
    [id, normalize(label)].includes(normalize(typed)),
  );
  const [token] = matching;
  // The argument may be the secret token itself, so the error does not echo it.
  if (!token) throw new Error(`${name} has no token with that id or label. See "token list".`);
  if (matching.length > 1)
    throw new Error(
      `${matching.length} tokens have that label. Give the id of one: ${matching.map(({ id }) => id).join(", ")}.`,
    );
  const { callers } = await ask(`tokens/${token.id}`, { method: "DELETE" });
  if (options.json) printJson({ id: token.id, label: token.label });
  else console.error(escapeControlChars(`Revoked the token for ${token.label}.`));
  if (callers === "nobody") console.error(NO_CALLERS_NOTICE);
}

export async function tokenAllowLocalCommand(options: AgentCommandOptions): Promise<void> {
  const { name, endpoint, ask } = await openEndpoint(options);
  if (endpoint.callers === "tokens")
    throw new Error(`${name} has tokens, so every caller needs one. Revoke them first.`);
  const { url } = await ask("endpoint", { method: "PATCH", json: { enabled: true, localCallers: true } });
  if (options.json) printJson({ url });
  else console.error(`Programs on the console's machine can now call ${url} with no token.`);
}
