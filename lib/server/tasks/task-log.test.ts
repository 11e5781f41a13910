import { expect, test } from "vitest";
import { OFFER_TIMEOUT_MS } from "@/lib/a2a/state-machine";
import { buildTaskView } from "@/lib/a2a/task/view";
import {
  cancelUnansweredTasks,
  createDeadlineJob,
  failOverdueTasks,
  pruneExpired,
  resetTaskDeadlines,
} from "../jobs/task-maintenance";
import { listCallerTasks } from "./list";
import { readTask, readTaskEvents } from "./task";
import { claim, DEADLINE_MS, OWNER, report, submitText, testLog } from "./task-log.fixture";

const START = { type: "start" };
const finish = (text) => ({ type: "finish", state: "completed", text });
const stateOf = async (db, { task }) => (await readTask(db, task.id)).record.state;

test("a task that never started is offered again, and the first offer is void", async () => {
  const { log, clock } = await testLog();
  await submitText(log, "Work");
  const [first] = await claim(log);
  expect(await claim(log)).toEqual([]);
  clock.now += OFFER_TIMEOUT_MS;
  const [second] = await claim(log);
  expect([await report(log, first, 1, START), await report(log, second, 1, START)]).toEqual(["stop", "go"]);
  clock.now += OFFER_TIMEOUT_MS;
  expect(await claim(log)).toEqual([]);
});

test("the deadline restarts with the console, and pauses during a question", async () => {
  const { db, log, clock } = await testLog();
  const asking = await submitText(log, "Ask me");
  await report(log, (await claim(log))[0], 1, finish("[INPUT_REQUIRED] Which?"));
  const queued = await submitText(log, "Work");
  clock.now += 10 * DEADLINE_MS;
  await resetTaskDeadlines(log);
  clock.now += DEADLINE_MS - 1;
  await failOverdueTasks(log, DEADLINE_MS);
  expect(await stateOf(db, queued)).toBe("queued");
  clock.now += 1;
  await failOverdueTasks(log, DEADLINE_MS);
  expect([await stateOf(db, queued), await stateOf(db, asking)]).toEqual(["failed", "input-required"]);
});

test("a message that comes during a turn gets a turn of its own", async () => {
  const { db, log } = await testLog();
  const { task } = await submitText(log, "One");
  const [turn] = await claim(log);
  await report(log, turn, 1, START);
  await submitText(log, "Two", { taskId: task.id });
  await report(log, turn, 2, finish("First"));
  const [next] = await claim(log);
  expect([next.parts, next.history.map(({ text }) => text)]).toEqual([[{ text: "Two" }], ["One", "First"]]);
  await report(log, next, 1, finish("Second"));
  expect(buildTaskView(await readTaskEvents(db, task.id))).toMatchObject({
    state: "completed",
    reply: "Second",
  });
});

test("a failed write does not fail the others in its group", async () => {
  const { db, log } = await testLog();
  const broken = log.write(() => Promise.reject(new Error("Broken")));
  const [given] = await Promise.all([submitText(log, "Work"), expect(broken).rejects.toThrow("Broken")]);
  expect(await stateOf(db, given)).toBe("queued");
  expect((await listCallerTasks(db, OWNER, { size: 10 })).total).toBe(1);
});

test("pages list each of a caller's tasks once, and nobody else's", async () => {
  const { db, log } = await testLog();
  const given = await Promise.all(Array.from({ length: 7 }, () => submitText(log, "Mine")));
  await submitText(log, "Theirs", { caller: "token" });
  const listed = [];
  let pageToken = "";
  do {
    const page = await listCallerTasks(db, OWNER, { size: 3, pageToken, state: "queued" });
    expect(page.total).toBe(7);
    listed.push(...page.tasks.map(({ id }) => id));
    pageToken = page.next;
  } while (pageToken);
  expect(listed).toEqual(given.map(({ task }) => task.id).reverse());
});

test("pruning takes the tasks that ended before the retention, with their events, and no others", async () => {
  const { db, log, clock } = await testLog();
  const old = await Promise.all(Array.from({ length: 600 }, () => submitText(log, "Old")));
  const cancel = ({ task }) => log.change(task.id, (change) => change.cancel("caller"));
  await Promise.all(old.map(cancel));
  const [running, recent] = [await submitText(log, "Running"), await submitText(log, "Recent")];
  clock.now += 1000;
  await cancel(recent);
  await pruneExpired(log, 500);
  const { tasks, total } = await listCallerTasks(db, OWNER, { size: 10 });
  expect([total, tasks.map(({ id }) => id)]).toEqual([2, [recent.task.id, running.task.id]]);
  expect(await readTaskEvents(db, old[0].task.id)).toEqual([]);
});

test("a page of large tasks ends early, and the next goes on from there", async () => {
  const { db, log } = await testLog();
  for (let count = 0; count < 4; count++) await submitText(log, "x".repeat(3 * 2 ** 20));
  const first = await listCallerTasks(db, OWNER, { size: 100 });
  const second = await listCallerTasks(db, OWNER, { size: 100, pageToken: first.next });
  expect([first.tasks.length, second.tasks.length, second.next]).toEqual([3, 1, ""]);
});

test("a task that is queued for a busy runner outlives the deadline, until that runner is gone", async () => {
  const { db, log, clock } = await testLog();
  const queued = await submitText(log, "Work");
  clock.now += 2 * DEADLINE_MS;
  await db
    .insertInto("endpoints")
    .values({ id: "agent", name: "a.eth", settings: "{}", runner_seen_at: clock.now })
    .execute();
  await failOverdueTasks(log, DEADLINE_MS);
  expect(await stateOf(db, queued)).toBe("queued");
  clock.now += DEADLINE_MS;
  await failOverdueTasks(log, DEADLINE_MS);
  expect(await stateOf(db, queued)).toBe("failed");
});

test("a question is answered by its context, even after a newer task there", async () => {
  const { log } = await testLog();
  const inContext = (text) => submitText(log, text, { contextId: "talk" });
  const first = await inContext("Work");
  const [turn] = await claim(log);
  await inContext("Any news?");
  await report(log, turn, 1, finish("[INPUT_REQUIRED] Which?"));
  expect(await inContext("That one")).toMatchObject({ is: "continued", task: { id: first.task.id } });
});

test("a secret that is split among an artifact's chunks is redacted, and the rest is whole", async () => {
  const { db, log } = await testLog();
  const { task } = await submitText(log, "Work");
  const [turn] = await claim(log);
  for (const [index, text] of ["Use sk-ant-api", "03-a1B2c3D4e5F6g7H8 to", "day"].entries()) {
    const artifact = { artifactId: "notes", parts: [{ text }] };
    await report(log, turn, index + 1, { type: "artifact", artifact, append: index > 0, last: false });
  }
  await report(log, turn, 4, finish(""));
  const [{ parts }] = buildTaskView(await readTaskEvents(db, task.id)).artifacts;
  expect(parts.map(({ text }) => text).join("")).toBe("Use [redacted] today");
});

test("a context's tasks are offered one at a time, in order, each with what was said before", async () => {
  const { log } = await testLog();
  for (const [text, contextId] of [
    ["one", "a"],
    ["two", "a"],
    ["other", "b"],
  ])
    await submitText(log, text, { contextId });
  const texts = (turns) => turns.map(({ parts }) => parts[0].text);
  const first = await claim(log, "runner", 10);
  expect(texts(first)).toEqual(["one", "other"]);
  await report(log, first[0], 1, { type: "text", text: "Uno" });
  expect(await claim(log, "runner", 10)).toEqual([]);
  await report(log, first[0], 2, { type: "finish", state: "completed" });
  expect(await claim(log, "runner", 10)).toMatchObject([
    {
      parts: [{ text: "two" }],
      history: [
        { role: "user", text: "one" },
        { role: "agent", text: "Uno" },
      ],
    },
  ]);
});

test("a sleep longer than the deadline fails neither a working task nor a queued one", async () => {
  const { db, log, clock } = await testLog();
  const keepDeadlines = createDeadlineJob(log, DEADLINE_MS);
  const working = await submitText(log, "Work");
  await report(log, (await claim(log))[0], 1, START);
  const queued = await submitText(log, "Wait");
  await keepDeadlines();
  // The machine sleeps after the deadline job has read the clock.
  const interrupted = keepDeadlines();
  clock.now += 10 * DEADLINE_MS;
  await interrupted;
  await keepDeadlines();
  expect([await stateOf(db, working), await stateOf(db, queued)]).toEqual(["working", "queued"]);
});

test("a question that is never answered ends, and its task is then pruned", async () => {
  const { db, log, clock } = await testLog();
  const asking = await submitText(log, "Ask me");
  await report(log, (await claim(log))[0], 1, finish("[INPUT_REQUIRED] Which?"));
  async function after(ms) {
    clock.now += ms;
    await cancelUnansweredTasks(log, 1000);
    await pruneExpired(log, 1000);
    return (await readTask(db, asking.task.id))?.record.state;
  }
  expect([await after(1000), await after(1), await after(1001)]).toEqual([
    "input-required",
    "canceled",
    undefined,
  ]);
});

test("a caller's disk quota is enforced, and is freed as its tasks end and are pruned", async () => {
  const { log, clock } = await testLog();
  const large = (more = {}) => submitText(log, "x".repeat(4 * 2 ** 20), { maxBytes: 70e6, ...more });
  const given = await Promise.all(Array.from({ length: 17 }, () => large()));
  expect(given.map(({ refused }) => refused)).toEqual([...Array(16), "too much unfinished"]);
  expect((await large({ caller: "other" })).is).toBe("new");
  await log.change(given[0].task.id, (change) => change.cancel("caller"));
  await log.change(given[1].task.id, (change) => change.cancel("caller"));
  expect([(await large()).is, (await large()).refused]).toEqual(["new", "too much stored"]);
  clock.now += 2;
  await pruneExpired(log, 1);
  expect((await large()).is).toBe("new");
});
