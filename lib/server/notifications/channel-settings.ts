// What the routes for an agent's home channel and for a fleet's alert channel share.
import { randomUUID } from "node:crypto";
import { CHAT_SERVICE_NAMES, type HomeChannel, type HomeChannelView } from "@/lib/api/home-channel";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";

const TEST_TIMEOUT_MS = 15_000;

export async function loadHomeView(
  call: RouteContext,
  endpoint: { id: string; name: string },
): Promise<HomeChannelView> {
  const { channel, ...rest } = await call.homeChannels.read(endpoint);
  if (!channel) return { ...rest, channel: null };
  const { token: _, ...shown } = channel;
  return { ...rest, channel: shown };
}

/** Keeps the saved bot token if none is given, unless the service has changed. */
export function completeChannel(input: HomeChannel, before?: HomeChannel): HomeChannel {
  const { service, chat, exchanges, url, account, ...given } = input;
  if (service === "signal") {
    if (!url) throw new HttpError(400, "Signal needs the address of a signal-cli daemon.");
    return { service, chat, exchanges, url, account };
  }
  const token = given.token ?? (before?.service === service ? before.token : undefined);
  if (!token) throw new HttpError(400, `${CHAT_SERVICE_NAMES[service]} needs a bot token.`);
  return { service, chat, exchanges, token };
}

export async function postTestMessage(
  { homeChannels }: RouteContext,
  owner: { id: string; name: string },
  purpose: string,
): Promise<{ sent: true }> {
  if (!(await homeChannels.read(owner)).channel) throw new HttpError(409, "No chat is connected yet.");
  const post = { id: randomUUID(), signal: AbortSignal.timeout(TEST_TIMEOUT_MS) };
  const failure = await homeChannels.send(owner, `This is a test from Hermes Console. ${purpose}`, post);
  if (failure) throw new HttpError(424, failure.error);
  return { sent: true };
}
