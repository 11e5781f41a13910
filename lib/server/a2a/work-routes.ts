import "server-only";
import {
  heartbeatSchema,
  linksSchema,
  messageStepSchema,
  type Offer,
  type Roster,
  type StepOutcome,
} from "@/lib/a2a/model/runners";
import { claimSchema, reportsSchema, type Turn, type Verdict } from "@/lib/a2a/model/work";
import { readFact } from "../facts";
import { describeEndpointChange } from "../monitor/changes";
import { parseInput, type RouteCall, readJson } from "../route";
import { takeMessageStep } from "../runners/message-claims";
import { takeHeartbeat } from "../runners/roster";
import { failReportsAfterGaps, markRestored } from "../runners/turns";
import { takeReports } from "../tasks/reports";
import { interruptRunner, offerTurns } from "../tasks/work";
import { saveEndpoint, setRunnerSeen } from "./endpoints";
import { operatorNote, requireEndpoint } from "./manage";

/** An expired offer sends no signal, so a waiting claim also polls this often. */
const LOOK_EVERY_MS = 2000;

/** Long-polls for queued tasks, and offers them to the runner. */
export async function claimRoute(call: RouteCall): Promise<{ turns: Offer[]; enabled: boolean }> {
  const { db, host, request } = call;
  const { log, deadlineMs } = host;
  const began = Date.now();
  let endpoint = await requireEndpoint(call);
  const { runner, max, wait, restarted } = parseInput(claimSchema, await readJson(request));
  // The first runner enables the endpoint for local callers. An endpoint that its owner disabled stays off.
  if (!endpoint.stored) {
    const saved = await saveEndpoint(db, endpoint, { enabled: true });
    const detail = describeEndpointChange(saved.before, saved.settings);
    if (detail)
      await log.audit(operatorNote(call, saved, "change the endpoint", { actor: "runner", detail }));
    endpoint = saved;
  }
  await setRunnerSeen(db, endpoint);
  if (restarted) await interruptRunner(log, endpoint.id, runner);

  async function look(): Promise<Turn[] | undefined> {
    const offered = await offerTurns(log, { endpointId: endpoint.id, runner, max, deadlineMs });
    return offered.length > 0 ? offered : undefined;
  }
  const turns = await log.signals.until(`queued:${endpoint.id}`, look, {
    ms: 1000 * wait,
    everyMs: LOOK_EVERY_MS,
    signal: request.signal,
  });
  if (request.signal.aborted) await setRunnerSeen(db, { ...endpoint, runnerSeenAt: began }, 0);
  // Access is checked again, because the agent's keys may have been rotated during the wait.
  if (turns && Date.now() - began > 1000) await requireEndpoint(call);
  const offers = turns ? await markRestored(db, turns, await readRestoredAt(call)) : [];
  return { turns: offers, enabled: endpoint.settings.enabled };
}

export async function reportRoute(call: RouteCall): Promise<{ verdicts: Verdict[] }> {
  const endpoint = await requireEndpoint(call);
  const body = await readJson(call.request);
  const { reports } = parseInput(reportsSchema, body);
  const links = parseInput(linksSchema, body).reports;
  const linked = reports.map((report, index) => ({ ...report, ...links[index] }));
  await setRunnerSeen(call.db, endpoint);
  return {
    verdicts: await takeReports(call.host.log, endpoint.id, await failReportsAfterGaps(call.db, linked)),
  };
}

export async function heartbeatRoute(call: RouteCall): Promise<Roster> {
  const endpoint = await requireEndpoint(call);
  const heartbeat = parseInput(heartbeatSchema, await readJson(call.request));
  return {
    ...(await takeHeartbeat(call.host.log, endpoint.id, heartbeat)),
    restoredAt: await readRestoredAt(call),
  };
}

export async function messagesRoute(call: RouteCall): Promise<StepOutcome> {
  const { id } = await requireEndpoint(call);
  const step = parseInput(messageStepSchema, await readJson(call.request));
  return { ...(await takeMessageStep(call.db, id, step)), restoredAt: await readRestoredAt(call) };
}

/** When this console's database, or the local network that it uses, was last restored from a backup. */
async function readRestoredAt({ db, facts }: RouteCall): Promise<number | undefined> {
  return Math.max(Number((await readFact(db, "restoredAt")) ?? 0), facts.restoredAt ?? 0) || undefined;
}
