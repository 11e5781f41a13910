import { randomUUID } from "node:crypto";
import { testDatabase } from "../db/database.fixture";
import { offerTurns } from "./offer-turns";
import { applyRunnerReports } from "./reports";
import { submitMessage } from "./submit";
import { TaskLog } from "./task-log";

export const OWNER = { endpointId: "agent", caller: "local" };
export const SECRET = "the console's secret";
export const DEADLINE_MS = 60_000;

/** A task log on an empty database, with a clock that the test moves. */
export async function testLog() {
  const db = await testDatabase();
  const clock = { now: Date.UTC(2026, 0, 1) };
  return { db, clock, log: new TaskLog(db, { secret: SECRET, now: () => clock.now }) };
}

export function submitText(log, text, more = {}) {
  const event = { type: "message", message: { messageId: randomUUID(), parts: [{ text }] } };
  const rules = { deduplicate: true, turnsPerContext: 50 };
  return log.write((batch) =>
    submitMessage(batch, { ...OWNER, dialect: "1.0", event, waits: true, rules, ...more }),
  );
}

export const claim = (log, runner = "runner", max = 1) =>
  offerTurns(log, { endpointId: OWNER.endpointId, runner, max, deadlineMs: DEADLINE_MS });

export async function report(log, { taskId, lease }, n, events) {
  const [verdict] = await applyRunnerReports(log, OWNER.endpointId, [{ taskId, lease, n, news: events }]);
  return verdict;
}
