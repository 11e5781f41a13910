import "server-only";
import { randomUUID } from "node:crypto";
import {
  CHAT_SERVICE_NAMES,
  type HomeChannel,
  type HomeChannelView,
  homeChannelSchema,
} from "@/lib/api/home-channel";
import { describeHomeChange } from "../agents/describe-changes";
import { type AgentEndpoint, ensureEndpointRow } from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import { HttpError, parseInput, type RouteCall, readJsonRequest } from "../http/route";

const TEST_TIMEOUT_MS = 15_000;

export async function getHomeChannelRoute(call: RouteCall): Promise<HomeChannelView> {
  const { channel, ...rest } = await call.services.homeChannels.read(await requireEndpoint(call));
  if (!channel) return { ...rest, channel: null };
  const { token: _, ...shown } = channel;
  return { ...rest, channel: shown };
}

async function updateChannel(
  call: RouteCall,
  endpoint: AgentEndpoint,
  next: (before?: HomeChannel) => HomeChannel | undefined,
): Promise<HomeChannelView> {
  const { homeChannels, log } = call.services;
  if ((await homeChannels.read(endpoint)).fixed)
    throw new HttpError(409, `Change the home channel of ${endpoint.name} in the console's environment.`);
  await ensureEndpointRow(call.db, endpoint);
  const { before, after } = await homeChannels.update(endpoint, next);
  const detail = describeHomeChange(before, after);
  if (detail) await log.audit(operatorAuditEntry(call, endpoint, "change the home channel", { detail }));
  return getHomeChannelRoute(call);
}

/** Keeps the saved bot token if none is given, unless the service has changed. */
function parseChannel(input: unknown, before?: HomeChannel): HomeChannel {
  const { service, chat, exchanges, url, account, ...given } = parseInput(homeChannelSchema, input);
  if (service === "signal") {
    if (!url) throw new HttpError(400, "Signal needs the address of a signal-cli daemon.");
    return { service, chat, exchanges, url, account };
  }
  const token = given.token ?? (before?.service === service ? before.token : undefined);
  if (!token) throw new HttpError(400, `${CHAT_SERVICE_NAMES[service]} needs a bot token.`);
  return { service, chat, exchanges, token };
}

export async function saveHomeChannelRoute(call: RouteCall): Promise<HomeChannelView> {
  const endpoint = await requireEndpoint(call);
  const input = await readJsonRequest(call.request);
  return updateChannel(call, endpoint, (before) => parseChannel(input, before));
}

/** Changes only the fields that are given. */
export async function editHomeChannelRoute(call: RouteCall): Promise<HomeChannelView> {
  const endpoint = await requireEndpoint(call);
  const edits = Object(await readJsonRequest(call.request));
  return updateChannel(call, endpoint, (before) => {
    if (!before) throw new HttpError(409, "The home channel has been disconnected. Enter it again.");
    return parseChannel({ ...before, token: undefined, ...edits }, before);
  });
}

export const removeHomeChannelRoute = async (call: RouteCall): Promise<HomeChannelView> =>
  updateChannel(call, await requireEndpoint(call), () => undefined);

export async function testHomeChannelRoute(call: RouteCall): Promise<{ sent: true }> {
  const { homeChannels } = call.services;
  const endpoint = await requireEndpoint(call);
  if (!(await homeChannels.read(endpoint)).channel)
    throw new HttpError(409, `${endpoint.name} has no home channel yet.`);
  const text = `This is a test from Hermes Console. This chat is the home channel of ${endpoint.name}.`;
  const failure = await homeChannels.send(endpoint, text, {
    id: randomUUID(),
    signal: AbortSignal.timeout(TEST_TIMEOUT_MS),
  });
  if (failure) throw new HttpError(424, failure.error);
  return { sent: true };
}
