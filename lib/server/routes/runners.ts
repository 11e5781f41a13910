import type { TaskTurn } from "@/lib/a2a/task/worker-protocol";
import { type Heartbeat, type RunnerRoster, runnerApi } from "@/lib/api/runners";
import { describeEndpointChange } from "../agents/describe-changes";
import {
  type AgentEndpoint,
  isRunnerOnline,
  saveEndpoint,
  setInputModes,
  setRunnerSeen,
} from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import type { RouteContext } from "../context";
import { readMetadata } from "../db/metadata";
import { handleHeartbeat } from "../runners/heartbeat";
import { applyMessageStep } from "../runners/message-claims";
import { failTurnsWithLostOutput, markRestoredTurns } from "../runners/turn-recovery";
import { handleRunnerRestart, offerTurns } from "../tasks/offer-turns";
import { applyRunnerReports } from "../tasks/reports";
import { allowAnyone, handle } from "./handler";

/** An expired offer sends no signal, so a waiting claim also polls this often. */
const POLL_INTERVAL_MS = 2000;

export const claimTurnsRoute = handle(runnerApi.claim, requireEndpoint, async (call, endpoint) => {
  const { db, taskLog, request } = call;
  const { runner, max, wait, restarted } = call.body;
  const deadlineMs = 1000 * call.settings.A2A_TASK_DEADLINE;
  const startedAt = Date.now();
  // The first runner enables an agent's endpoint for local callers. One that its owner disabled stays off.
  if (!endpoint.stored && !endpoint.team) {
    const saved = await saveEndpoint(db, endpoint, { enabled: true });
    const detail = describeEndpointChange(saved.before, saved.settings);
    const entry = operatorAuditEntry(call, saved, "change the endpoint", { actor: "runner", detail });
    if (detail) await taskLog.audit(entry);
    endpoint = saved;
  }
  await setRunnerSeen(db, endpoint);
  if (!isRunnerOnline(endpoint)) taskLog.signals.broadcast([`runners:${endpoint.id}`]);
  await setInputModes(db, endpoint, call.body.inputModes);
  if (restarted) {
    await handleRunnerRestart(taskLog, endpoint.id, runner);
    taskLog.signals.broadcast([`runners:${endpoint.id}`]);
  }

  async function tryOffer(): Promise<TaskTurn[] | undefined> {
    const offered = await offerTurns(taskLog, { endpointId: endpoint.id, runner, max, deadlineMs });
    return offered.length > 0 ? offered : undefined;
  }
  const waitOptions = { ms: 1000 * wait, everyMs: POLL_INTERVAL_MS, signal: request.signal };
  const turns = await taskLog.signals.waitFor(`queued:${endpoint.id}`, tryOffer, waitOptions);
  if (request.signal.aborted) await setRunnerSeen(db, { ...endpoint, runnerSeenAt: startedAt }, 0);
  // Access is checked again, because the agent's keys may have been rotated during the wait.
  if (turns && Date.now() - startedAt > 1000) await requireEndpoint(call);
  const offers = turns ? await markRestoredTurns(db, turns, await readRestoredAt(call)) : [];
  return { turns: offers, enabled: endpoint.settings.enabled };
});

export const runnerReportRoute = handle(runnerApi.report, requireEndpoint, async (call, endpoint) => {
  await setRunnerSeen(call.db, endpoint);
  const reports = await failTurnsWithLostOutput(call.db, call.body.reports);
  return { verdicts: await applyRunnerReports(call.taskLog, endpoint.id, reports) };
});

export const heartbeatRoute = handle(runnerApi.heartbeat, requireEndpoint, (call, endpoint) =>
  takeHeartbeat(call, endpoint, call.body),
);

/** A refused heartbeat is sent again by itself, which signs its agent in or gives the reason. */
export const heartbeatsRoute = handle(runnerApi.heartbeats, allowAnyone, async (call) => {
  const rosters = call.body.heartbeats.map(async ({ name, heartbeat }) => {
    const endpoint = await requireEndpoint({ ...call, params: { name } }).catch(() => undefined);
    return endpoint ? takeHeartbeat(call, endpoint, heartbeat) : null;
  });
  return { rosters: await Promise.all(rosters) };
});

async function takeHeartbeat(
  call: RouteContext,
  endpoint: AgentEndpoint,
  heartbeat: Heartbeat,
): Promise<RunnerRoster> {
  await setRunnerSeen(call.db, endpoint, heartbeat.ended.includes(heartbeat.instance) ? 0 : Date.now());
  const roster = await handleHeartbeat(call.taskLog, endpoint.id, heartbeat);
  return { ...roster, paused: endpoint.paused, restoredAt: await readRestoredAt(call) };
}

export const messageStepRoute = handle(runnerApi.messageStep, requireEndpoint, async (call, endpoint) => ({
  ...(endpoint.paused && call.body.step === "claim"
    ? { outcome: "standby" as const }
    : await applyMessageStep(call.db, endpoint.id, call.body)),
  restoredAt: await readRestoredAt(call),
}));

/** When this console's database, or the local network that it uses, was last restored from a backup. */
async function readRestoredAt({ db, config }: RouteContext): Promise<number | undefined> {
  return Math.max(Number((await readMetadata(db, "restoredAt")) ?? 0), config.restoredAt ?? 0) || undefined;
}
