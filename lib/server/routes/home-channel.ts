import { randomUUID } from "node:crypto";
import {
  CHAT_SERVICE_NAMES,
  type HomeChannel,
  type HomeChannelView,
  homeChannelApi,
} from "@/lib/api/home-channel";
import { describeHomeChannelChange } from "../agents/describe-changes";
import { type AgentEndpoint, ensureEndpointRow } from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";
import { handle } from "./handler";

const TEST_TIMEOUT_MS = 15_000;

async function loadHomeView(call: RouteContext, endpoint: AgentEndpoint): Promise<HomeChannelView> {
  const { channel, ...rest } = await call.homeChannels.read(endpoint);
  if (!channel) return { ...rest, channel: null };
  const { token: _, ...shown } = channel;
  return { ...rest, channel: shown };
}

async function updateChannel(
  call: RouteContext,
  endpoint: AgentEndpoint,
  next: (before?: HomeChannel) => HomeChannel | undefined,
): Promise<HomeChannelView> {
  const { homeChannels, taskLog } = call;
  if ((await homeChannels.read(endpoint)).fixed)
    throw new HttpError(409, `Change the home channel of ${endpoint.name} in the console's environment.`);
  await ensureEndpointRow(call.db, endpoint);
  const { before, after } = await homeChannels.update(endpoint, next);
  const detail = describeHomeChannelChange(before, after);
  if (detail) await taskLog.audit(operatorAuditEntry(call, endpoint, "change the home channel", { detail }));
  return loadHomeView(call, endpoint);
}

/** Keeps the saved bot token if none is given, unless the service has changed. */
function completeChannel(input: HomeChannel, before?: HomeChannel): HomeChannel {
  const { service, chat, exchanges, url, account, ...given } = input;
  if (service === "signal") {
    if (!url) throw new HttpError(400, "Signal needs the address of a signal-cli daemon.");
    return { service, chat, exchanges, url, account };
  }
  const token = given.token ?? (before?.service === service ? before.token : undefined);
  if (!token) throw new HttpError(400, `${CHAT_SERVICE_NAMES[service]} needs a bot token.`);
  return { service, chat, exchanges, token };
}

export const readHomeChannelRoute = handle(homeChannelApi.read, requireEndpoint, loadHomeView);

export const saveHomeChannelRoute = handle(homeChannelApi.save, requireEndpoint, (call, endpoint) =>
  updateChannel(call, endpoint, (before) => completeChannel(call.body, before)),
);

export const editHomeChannelRoute = handle(homeChannelApi.edit, requireEndpoint, (call, endpoint) =>
  updateChannel(call, endpoint, (before) => {
    if (!before) throw new HttpError(409, "The home channel has been disconnected. Enter it again.");
    return completeChannel({ ...before, token: undefined, ...call.body }, before);
  }),
);

export const removeHomeChannelRoute = handle(homeChannelApi.remove, requireEndpoint, (call, endpoint) =>
  updateChannel(call, endpoint, () => undefined),
);

export const testHomeChannelRoute = handle(homeChannelApi.test, requireEndpoint, async (call, endpoint) => {
  const { homeChannels } = call;
  if (!(await homeChannels.read(endpoint)).channel)
    throw new HttpError(409, `${endpoint.name} has no home channel yet.`);
  const text = `This is a test from Hermes Console. This chat is the home channel of ${endpoint.name}.`;
  const signal = AbortSignal.timeout(TEST_TIMEOUT_MS);
  const failure = await homeChannels.send(endpoint, text, { id: randomUUID(), signal });
  if (failure) throw new HttpError(424, failure.error);
  return { sent: true as const };
});
