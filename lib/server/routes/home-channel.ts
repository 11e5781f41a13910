import { type HomeChannel, type HomeChannelView, homeChannelApi } from "@/lib/api/home-channel";
import { describeHomeChannelChange } from "../agents/describe-changes";
import { type AgentEndpoint, ensureEndpointRow } from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";
import { completeChannel, loadHomeView, postTestMessage } from "../notifications/channel-settings";
import { handle } from "./handler";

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
  return postTestMessage(call, endpoint, `This chat is the home channel of ${endpoint.name}.`);
});
