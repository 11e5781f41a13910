import { eventsApi, STREAM_KEEP_ALIVE_MS } from "@/lib/api/events";
import { type AgentEndpoint, setRunnerGone } from "../agents/endpoints";
import { findAccessScopes } from "../auth/access-scope";
import { enforceReadLimit } from "../auth/network-access";
import { sessionAddresses } from "../auth/sessions";
import type { RouteContext } from "../context";
import { subscribeToEvents } from "../events/subscription";
import { rateLimitKey } from "../http/client-info";
import { eventStreamResponse } from "../http/event-stream";
import { HttpError, retryAfterHeader } from "../http/responses";
import { allowAnyone, handle } from "./handler";

/** Anyone may hear of new blocks. An agent's events need the session that its other routes need. */
export const eventsRoute = handle(eventsApi.subscribe, allowAnyone, async (call) => {
  const { client, request, taskLog } = call;
  const { role, agents, documents } = call.body;
  await enforceReadLimit(call, "rpc", () => 1 + agents.length);
  const release = client.local ? () => {} : call.openStreams.acquire(rateLimitKey(client));
  if (!release) throw new HttpError(429, "This address has too many streams open.", retryAfterHeader(30_000));
  call.whenClosed(client.requestId, release);

  const addresses = await sessionAddresses(call);
  const query = { agent: addresses.length > 0 ? agents : [] };
  const scopes = await findAccessScopes({ ...call, query }, addresses);
  // A demo agent's events would tell a remote user when others use it.
  const visible = scopes.filter(({ shared, endpoint }) => {
    const isOwn = addresses.includes(endpoint.address as `0x${string}`);
    return !shared || isOwn || (role === "viewer" && client.local);
  });
  const endpoints = visible.map(({ endpoint }) => endpoint);
  const { signal } = request;
  if (role === "runner") signal.addEventListener("abort", () => markOffline(call, endpoints).catch(() => {}));
  return eventStreamResponse(
    { type: "open", agents: endpoints.map(({ name }) => name) },
    subscribeToEvents(taskLog.signals, { role, documents, endpoints, signal }),
    STREAM_KEEP_ALIVE_MS,
  );
});

/** An agent's other runners answer the signal with a heartbeat, which marks it online again. */
async function markOffline({ db, taskLog }: RouteContext, endpoints: AgentEndpoint[]): Promise<void> {
  for (const endpoint of endpoints) await setRunnerGone(db, endpoint);
  taskLog.signals.broadcast(endpoints.map(({ id }) => `runners:${id}` as const));
}
