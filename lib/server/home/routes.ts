import "server-only";
import { randomUUID } from "node:crypto";
import {
  type HomeChannel,
  type HomeChannelView,
  homeChannelSchema,
  SERVICE_NAMES,
} from "@/lib/a2a/model/home-channel";
import { enrol } from "../a2a/endpoints";
import { operatorNote, requireEndpoint } from "../a2a/manage";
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
  next: (before?: HomeChannel) => Promise<HomeChannel | undefined>,
): Promise<HomeChannelView> {
  const { homes, log } = call.host;
  const endpoint = await requireEndpoint(call);
  const before = await homes.read(endpoint);
  if (before.fixed)
    throw new HttpError(409, `The home channel of ${endpoint.name} is in the console's settings.`);
  const channel = await next(before.channel);
  await enrol(call.db, endpoint);
  await homes.save(endpoint, channel);
  await log.audit(
    operatorNote(call, endpoint.id, "change the home channel", { detail: channel?.service ?? "none" }),
  );
  return viewHome(call);
}

export const saveHome = (call: RouteCall): Promise<HomeChannelView> =>
  change(call, async (before) => {
    const { service, chat, exchanges, url, account, ...given } = parseInput(
      homeChannelSchema,
      await readJson(call.request),
    );
    if (service === "signal") {
      if (!url) throw new HttpError(400, "Signal needs the address of a signal-cli daemon.");
      return { service, chat, exchanges, url, account };
    }
    const token = given.token ?? (before?.service === service ? before.token : undefined);
    if (!token) throw new HttpError(400, `${SERVICE_NAMES[service]} needs a bot token.`);
    return { service, chat, exchanges, token };
  });

export const removeHome = (call: RouteCall): Promise<HomeChannelView> => change(call, async () => undefined);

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
