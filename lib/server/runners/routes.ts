import "server-only";
import { claimRequestSchema, type ReportVerdict, type TaskTurn } from "@/lib/a2a/task/worker-protocol";
import {
  heartbeatSchema,
  type MessageStepOutcome,
  messageStepSchema,
  type RunnerRoster,
  runnerApi,
  type TurnOffer,
} from "@/lib/api/runners";
import { describeEndpointChange } from "../agents/describe-changes";
import { saveEndpoint, setRunnerSeen } from "../agents/endpoints";
import { operatorAuditEntry, requireEndpoint } from "../auth/operator";
import { readMetadata } from "../db/metadata";
import { parseInput, type RouteCall, readJsonRequest } from "../http/route";
import { interruptRunner, offerTurns } from "../tasks/offer-turns";
import { applyRunnerReports } from "../tasks/reports";
import { handleHeartbeat } from "./heartbeat";
import { applyMessageStep } from "./message-claims";
import { failTurnsWithLostOutput, markRestoredTurns } from "./turn-recovery";

/** An expired offer sends no signal, so a waiting claim also polls this often. */
const POLL_INTERVAL_MS = 2000;

/** Long-polls for queued tasks, and offers them to the runner. */
export async function claimRoute(call: RouteCall): Promise<{ turns: TurnOffer[]; enabled: boolean }> {
  const { db, services, request } = call;
  const { log, deadlineMs } = services;
  const startedAt = Date.now();
  let endpoint = await requireEndpoint(call);
  const { runner, max, wait, restarted } = parseInput(claimRequestSchema, await readJsonRequest(request));
  // The first runner enables the endpoint for local callers. An endpoint that its owner disabled stays off.
  if (!endpoint.stored) {
    const saved = await saveEndpoint(db, endpoint, { enabled: true });
    const detail = describeEndpointChange(saved.before, saved.settings);
    if (detail)
      await log.audit(operatorAuditEntry(call, saved, "change the endpoint", { actor: "runner", detail }));
    endpoint = saved;
  }
  await setRunnerSeen(db, endpoint);
  if (restarted) await interruptRunner(log, endpoint.id, runner);

  async function tryOffer(): Promise<TaskTurn[] | undefined> {
    const offered = await offerTurns(log, { endpointId: endpoint.id, runner, max, deadlineMs });
    return offered.length > 0 ? offered : undefined;
  }
  const turns = await log.signals.waitFor(`queued:${endpoint.id}`, tryOffer, {
    ms: 1000 * wait,
    everyMs: POLL_INTERVAL_MS,
    signal: request.signal,
  });
  if (request.signal.aborted) await setRunnerSeen(db, { ...endpoint, runnerSeenAt: startedAt }, 0);
  // Access is checked again, because the agent's keys may have been rotated during the wait.
  if (turns && Date.now() - startedAt > 1000) await requireEndpoint(call);
  const offers = turns ? await markRestoredTurns(db, turns, await readRestoredAt(call)) : [];
  return { turns: offers, enabled: endpoint.settings.enabled };
}

export async function reportRoute(call: RouteCall): Promise<{ verdicts: ReportVerdict[] }> {
  const endpoint = await requireEndpoint(call);
  const { reports: linked } = parseInput(runnerApi.report.body, await readJsonRequest(call.request));
  await setRunnerSeen(call.db, endpoint);
  return {
    verdicts: await applyRunnerReports(
      call.services.log,
      endpoint.id,
      await failTurnsWithLostOutput(call.db, linked),
    ),
  };
}

export async function heartbeatRoute(call: RouteCall): Promise<RunnerRoster> {
  const endpoint = await requireEndpoint(call);
  const heartbeat = parseInput(heartbeatSchema, await readJsonRequest(call.request));
  return {
    ...(await handleHeartbeat(call.services.log, endpoint.id, heartbeat)),
    restoredAt: await readRestoredAt(call),
  };
}

export async function messageStepRoute(call: RouteCall): Promise<MessageStepOutcome> {
  const { id } = await requireEndpoint(call);
  const step = parseInput(messageStepSchema, await readJsonRequest(call.request));
  return { ...(await applyMessageStep(call.db, id, step)), restoredAt: await readRestoredAt(call) };
}

/** When this console's database, or the local network that it uses, was last restored from a backup. */
async function readRestoredAt({ db, config }: RouteCall): Promise<number | undefined> {
  return Math.max(Number((await readMetadata(db, "restoredAt")) ?? 0), config.restoredAt ?? 0) || undefined;
}
