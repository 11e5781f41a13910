import "server-only";
import { randomUUID } from "node:crypto";
import {
  type HomeChannel,
  type HomeChannelView,
  homeChannelSchema,
  SERVICE_NAMES,
} from "@/lib/a2a/model/home-channel";
import { type Endpoint, enrol } from "../a2a/endpoints";
import { operatorNote, requireEndpoint } from "../a2a/manage";
import { describeHomeChange } from "../monitor/changes";
import { HttpError, parseInput, type RouteCall, readJson } from "../route";

const TEST_TIMEOUT_MS = 15_000;

export async function viewHome(call: RouteCall): Promise<HomeChannelView> {
  const { channel, ...rest } = await call.host.homes.read(await requireEndpoint(call));
  if (!channel) return { ...rest, channel: null };
  const { token: _, ...shown } = channel;
  return { ...rest, channel: shown };
}

async function change(
  call: RouteCall,
  endpoint: Endpoint,
  next: (before?: HomeChannel) => HomeChannel | undefined,
): Promise<HomeChannelView> {
  const { homes, log } = call.host;
  if ((await homes.read(endpoint)).fixed)
    throw new HttpError(409, `Change the home channel of ${endpoint.name} in the console's environment.`);
  await enrol(call.db, endpoint);
  const { before, after } = await homes.update(endpoint, next);
  const detail = describeHomeChange(before, after);
  if (detail) await log.audit(operatorNote(call, endpoint, "change the home channel", { detail }));
  return viewHome(call);
}

/** Keeps the saved bot token if none is given, unless the service has changed. */
function channelOf(input: unknown, before?: HomeChannel): HomeChannel {
  const { service, chat, exchanges, url, account, ...given } = parseInput(homeChannelSchema, input);
  if (service === "signal") {
    if (!url) throw new HttpError(400, "Signal needs the address of a signal-cli daemon.");
    return { service, chat, exchanges, url, account };
  }
  const token = given.token ?? (before?.service === service ? before.token : undefined);
  if (!token) throw new HttpError(400, `${SERVICE_NAMES[service]} needs a bot token.`);
  return { service, chat, exchanges, token };
}

export async function saveHome(call: RouteCall): Promise<HomeChannelView> {
  const endpoint = await requireEndpoint(call);
  const input = await readJson(call.request);
  return change(call, endpoint, (before) => channelOf(input, before));
}

/** Changes only the fields that are given. */
export async function editHome(call: RouteCall): Promise<HomeChannelView> {
  const endpoint = await requireEndpoint(call);
  const edits = Object(await readJson(call.request));
  return change(call, endpoint, (before) => {
    if (!before) throw new HttpError(409, "The home channel has been disconnected. Enter it again.");
    return channelOf({ ...before, token: undefined, ...edits }, before);
  });
}

export const removeHome = async (call: RouteCall): Promise<HomeChannelView> =>
  change(call, await requireEndpoint(call), () => undefined);

export async function testHome(call: RouteCall): Promise<{ sent: true }> {
  const { homes } = call.host;
  const endpoint = await requireEndpoint(call);
  if (!(await homes.read(endpoint)).channel)
    throw new HttpError(409, `${endpoint.name} has no home channel yet.`);
  const text = `This is a test from Hermes Console. This chat is the home channel of ${endpoint.name}.`;
  const failure = await homes.tell(endpoint, text, {
    id: randomUUID(),
    signal: AbortSignal.timeout(TEST_TIMEOUT_MS),
  });
  if (failure) throw new HttpError(424, failure.error);
  return { sent: true };
}
