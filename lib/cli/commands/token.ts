import { LOCAL_CALLER, type NewToken } from "@/lib/a2a/endpoint";
import { sessionClient } from "@/lib/api/console-session";
import { endpointApi } from "@/lib/api/endpoint";
import { formatIsoTime } from "@/lib/client/history/transcript";
import { callerReachKey, changeCallerReach, parseReach } from "@/lib/client/settings/endpoint-access";
import { formatError } from "@/lib/network/errors";
import { publishEndpointUrl } from "@/lib/runner/publish-endpoint";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";
import { printColumns, printJson, printNote } from "../output";
import { openTeamEndpoint, readEndpointName, saveSetting } from "../team-endpoint";

type TokenOptions = AgentCommandOptions & { biome?: string; reach?: string };

export async function tokenCreateCommand(
  typed: string,
  options: TokenOptions & Omit<NewToken, "label">,
): Promise<void> {
  const client = await openAgentClient(options);
  const { agent, connection } = client;
  const api = sessionClient(connection.session, agent.signer);
  const body = { label: typed, replyWindow: options.replyWindow, trusted: options.trusted };
  const name = await readEndpointName(client, options.biome);
  if (options.biome) await openTeamEndpoint(client, name);
  const { id, label, token, trusted, url } = await api(endpointApi.createToken, { name, body });
  // The token is shown only once, so nothing may fail before it is.
  if (options.reach)
    await saveSetting(client, changeCallerReach(id, parseReach(options.reach))).catch((error: unknown) =>
      console.error(`--reach is not saved yet, so this caller's turns can ask nobody. ${formatError(error)}`),
    );
  await publishEndpointUrl(client, url, name).catch((error: unknown) =>
    console.error(`The endpoint's URL was not published in ENS. ${formatError(error)}`),
  );
  if (options.json) return printJson({ id, label, token, trusted, url });
  console.error(`This token is for ${url}. It is shown only once.`);
  console.log(token);
}

/** Loads the agent's endpoint, and returns it with a client for further requests. */
async function openEndpoint(options: TokenOptions) {
  const client = await openAgentClient(options);
  const name = await readEndpointName(client, options.biome);
  const api = sessionClient(client.connection.session, client.agent.signer);
  return { client, name, api, endpoint: await api(endpointApi.read, { name }) };
}

function describeNoCallers({ biome }: TokenOptions): string {
  const [subject, flag] = biome ? ["team", ` --biome ${biome}`] : ["agent", ""];
  return `The ${subject} has no tokens, and takes no calls. Use "token create${flag}", or "token allow-local${flag}" to let local callers in.`;
}

export async function tokenListCommand(options: TokenOptions): Promise<void> {
  const { client, name, endpoint } = await openEndpoint(options);
  const { callerReach } = await client.readSettings();
  const tokens = endpoint.tokens.map((token) => ({ ...token, reach: callerReach?.[token.id] }));
  if (options.json) return printJson(tokens);
  if (tokens.length === 0)
    console.error(endpoint.callers === "nobody" ? describeNoCallers(options) : `${name} has no tokens.`);
  for (const { id, label, createdAt, trusted, replyWindow, reach } of tokens) {
    const created = formatIsoTime(createdAt / 1000);
    printColumns(
      id,
      created,
      label,
      trusted && "trusted",
      replyWindow && `waits ${replyWindow} s`,
      reach && `reaches ${reach.join(", ")}`,
    );
  }
}

export async function tokenRevokeCommand(typed: string, options: TokenOptions): Promise<void> {
  const { name, endpoint, api } = await openEndpoint(options);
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
  const { callers } = await api(endpointApi.revokeToken, { name, id: token.id });
  if (options.json) printJson({ id: token.id, label: token.label });
  else printNote(`Revoked the token for ${token.label}.`);
  if (callers === "nobody") console.error(describeNoCallers(options));
}

export async function tokenAllowLocalCommand(options: TokenOptions): Promise<void> {
  const { client, name, endpoint, api } = await openEndpoint(options);
  if (endpoint.callers === "tokens")
    throw new Error(`${name} has tokens, so every caller needs one. Revoke them first.`);
  if (options.biome) await openTeamEndpoint(client, name);
  if (options.reach !== undefined)
    await saveSetting(
      client,
      changeCallerReach(callerReachKey(LOCAL_CALLER, options.biome && name), parseReach(options.reach)),
    );
  const { url } = await api(endpointApi.edit, { name, body: { enabled: true, localCallers: true } });
  if (options.json) printJson({ url });
  else console.error(`Programs on the console's machine can now call ${url} with no token.`);
}
