import { activityApi } from "@/lib/api/activity";
import { TurnReader } from "../activity/read";
import { addDecision, applyActivitySync, readDecisions } from "../activity/write";
import { ensureEndpointRow } from "../agents/endpoints";
import { findOwnEndpoints } from "../auth/access-scope";
import { requireEndpoint } from "../auth/operator";
import { requireSession } from "../auth/sessions";
import type { RouteContext } from "../context";
import { formatAlert, queueAlerts } from "../notifications/alerts";
import { handle } from "./handler";

export const activitySyncRoute = handle(activityApi.sync, requireEndpoint, async (call, endpoint) => {
  const { db, taskLog, body } = call;
  const { id, name, alertChannel } = endpoint;
  if (body.usage || [body.turns, body.alive, body.alerts, body.handled].some(({ length }) => length > 0))
    await taskLog.write(async (batch) => {
      if (!endpoint.stored) await ensureEndpointRow(batch.db, endpoint);
      await applyActivitySync(batch, id, body);
      if (alertChannel)
        await queueAlerts(
          batch,
          alertChannel,
          body.alerts.map((alert) => formatAlert(name, alert)),
        );
    });
  const [decisions, usage] = await Promise.all([
    readDecisions(db, id),
    new TurnReader(db, [endpoint]).usage(),
  ]);
  return { decisions, usage, wantsAlerts: alertChannel !== undefined };
});

export const decideRoute = handle(
  activityApi.decide,
  requireEndpoint,
  async ({ taskLog, body }, endpoint) => {
    await taskLog.write((batch) => addDecision(batch, endpoint.id, body));
    return {};
  },
);

const openReader = async (call: RouteContext & { query: { agent: string[] } }, addresses: string[]) =>
  new TurnReader(call.db, await findOwnEndpoints(call, addresses));

export const listActivityRoute = handle(activityApi.list, requireSession, async (call, addresses) => {
  const reader = await openReader(call, addresses);
  return { ...(await reader.page(call.query)), now: reader.now };
});

export const currentActivityRoute = handle(activityApi.current, requireSession, async (call, addresses) => {
  const reader = await openReader(call, addresses);
  return { turns: await reader.open(), usage: await reader.usage() };
});

export const activityBySubjectRoute = handle(
  activityApi.bySubject,
  requireSession,
  async (call, addresses) => {
    const reader = await openReader(call, addresses);
    return { turns: await reader.bySubject(call.body.subjects, call.body.withDetail) };
  },
);
