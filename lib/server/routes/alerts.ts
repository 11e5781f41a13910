import { keccak256 } from "viem";
import { alertsApi } from "@/lib/api/alerts";
import { ensureEndpointRow } from "../agents/endpoints";
import { findOwnEndpoints } from "../auth/access-scope";
import { requireSession } from "../auth/sessions";
import { findAllowlistEntry } from "../config/allowed-names";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";
import { completeChannel, loadHomeView, postTestMessage } from "../notifications/channel-settings";
import { handle } from "./handler";

type AlertsCall = RouteContext & { query: { agent: string[] }; body: { key: `0x${string}` } };

/** Returns the channel's key, and the agents in the URL that the session manages. */
async function findFleet(call: AlertsCall, addresses: string[]) {
  const endpoints = (await findOwnEndpoints(call, addresses)).filter(({ name }) =>
    findAllowlistEntry(call, name),
  );
  return { id: `alerts ${keccak256(call.body.key)}`, name: "", endpoints };
}

async function openFleet(call: AlertsCall, addresses: string[]) {
  const fleet = await findFleet(call, addresses);
  if (fleet.endpoints.length === 0)
    throw new HttpError(403, "Alerts need an agent of your own on this console.");
  return fleet;
}

/** An agent that two wallets share stays with the first one's channel, unless the other saves its own. */
async function linkAgents(
  call: AlertsCall,
  fleet: Awaited<ReturnType<typeof openFleet>>,
  { replace = false } = {},
) {
  const view = await loadHomeView(call, fleet);
  for (const endpoint of view.channel ? fleet.endpoints : []) {
    if (endpoint.alertChannel && !replace) continue;
    await ensureEndpointRow(call.db, endpoint);
    await call.db
      .updateTable("endpoints")
      .set({ alert_channel: fleet.id })
      .where("id", "=", endpoint.id)
      .execute();
  }
  return view;
}

export const subscribeAlertsRoute = handle(alertsApi.subscribe, requireSession, async (call, addresses) =>
  linkAgents(call, await findFleet(call, addresses)),
);

export const saveAlertChannelRoute = handle(alertsApi.save, requireSession, async (call, addresses) => {
  const fleet = await openFleet(call, addresses);
  const { channel } = call.body;
  await call.homeChannels.update(fleet, (before) => (channel ? completeChannel(channel, before) : undefined));
  if (!channel)
    await call.db
      .updateTable("endpoints")
      .set({ alert_channel: null })
      .where("alert_channel", "=", fleet.id)
      .execute();
  return linkAgents(call, fleet, { replace: true });
});

export const testAlertChannelRoute = handle(alertsApi.test, requireSession, async (call, addresses) =>
  postTestMessage(call, await openFleet(call, addresses), "This chat gets the alerts of your agents."),
);
