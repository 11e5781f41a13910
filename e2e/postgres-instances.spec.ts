// biome-ignore-all lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pg from "pg";
import { findPostgres, startPostgres } from "@/scripts/postgres.js";
import {
  Caller,
  collect,
  createA2aAgent,
  message,
  noteOf,
  replyOf,
  startWebhookReceiver,
  stateOf,
  streamedText,
} from "./fixtures/a2a";
import { listen } from "./fixtures/events";
import { test as base, expect } from "./fixtures/test";

base.skip(!findPostgres(), "PostgreSQL is not installed");

const test = base.extend({
  async postgres({}, use) {
    const postgres = await startPostgres();
    await use(postgres);
    await postgres.remove();
  },
  /** Starts one more instance on the test's database, and on the shared console's network. */
  instance: ({ postgres, workspace, hermes }, use) =>
    use((env = {}, port = 0) =>
      workspace.startConsole({
        port,
        flags: ["--network", hermes.url],
        env: { DATABASE_URL: postgres.url, HERMES_SECRET: "5e".repeat(32), ...env },
      }),
    ),
});

const callerAt = ({ url }, { name }, token?) => new Caller(`${url}/api/a2a/${name}`, token);

async function query({ url }, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

test("2,000 tasks each end once, while an instance is killed and the database crashes", async ({
  instance,
  postgres,
  workspace,
}) => {
  test.setTimeout(420_000);
  const env = { A2A_RATE_LIMIT: "1000000" };
  const instances = await Promise.all([instance(env), instance(env)]);
  const agent = await createA2aAgent(workspace, instances[0], "sturdy.eth");
  const work = `read -r -d '' prompt; echo "$HERMES_TASK_ID" >> ${workspace.path("ran")}; printf %s "\${prompt##*job-}"`;
  for (const [index, { url }] of instances.entries())
    await workspace.startRunner(agent, [
      "--url",
      url,
      "--state",
      `runner-${index}`,
      "--tasks-only",
      "--concurrency",
      "8",
      "--",
      "bash",
      "-c",
      work,
    ]);

  const acknowledged = new Map();
  /** Retries the same message on each instance in turn, as a client behind a load balancer would. */
  async function submit(n) {
    const params = { message: message(`job-${n}`), configuration: { returnImmediately: true } };
    for (let turn = n; ; turn++) {
      const answer = await callerAt(instances[turn % 2], agent)
        .result("SendMessage", params)
        .catch(() => sleep(100));
      if (answer) return acknowledged.set(answer.task.id, `${n}`);
    }
  }
  const reached = (count) =>
    expect.poll(() => acknowledged.size, { timeout: 120_000, intervals: [20] }).toBeGreaterThan(count);
  const submitting = pLimit(16).map(Array(2000).keys(), submit);
  await reached(500);
  instances[1].child.kill("SIGKILL");
  await reached(1000);
  await postgres.crash();
  await postgres.start();
  await instance(env, instances[1].port);
  await submitting;

  const states = () => query(postgres, "select state, count(*)::int from tasks group by state");
  await expect.poll(states, { timeout: 240_000 }).toEqual([{ state: "completed", count: 2000 }]);
  expect(acknowledged.size).toBe(2000);
  const ends = await query(postgres, `select task_id from task_events where body::json->>'type' = 'ended'`);
  const ids = [...acknowledged.keys()].sort();
  expect(ends.map(({ task_id }) => task_id).sort()).toEqual(ids);
  expect(readFileSync(workspace.path("ran"), "utf8").trim().split("\n").sort()).toEqual(ids);
  await pLimit(16).map(acknowledged, async ([id, n]) =>
    expect(replyOf(await callerAt(instances[n % 2], agent).get(id))).toBe(n),
  );
  expect(await query(postgres, "select state, count from task_counts where count != 0")).toEqual(
    await states(),
  );
  expect(instances[0].output.stderr).not.toContain("a-database-password");
});

test("streams, cancels, webhooks, sessions and rate limits hold across instances", async ({
  instance,
  postgres,
  workspace,
}) => {
  const env = { A2A_RATE_LIMIT: "6" };
  const [first, second] = await Promise.all([instance(env), instance(env)]);
  const agent = await createA2aAgent(workspace, first, "shared.eth");
  const hook = await startWebhookReceiver();

  const configuration = { taskPushNotificationConfig: { url: hook.url } };
  const streaming = collect(
    callerAt(second, agent).stream("SendStreamingMessage", { message: message("Go"), configuration }),
  );
  const turn = await agent.claimTurn();
  await turn.write("Before, ");
  await postgres.crash();
  await postgres.start();
  await turn.finish("and after.");
  expect(streamedText(await streaming)).toBe("Before, and after.");
  const endings = () => hook.posts.filter(({ body }) => stateOf(body.task) === "completed");
  await expect.poll(endings, { timeout: 60_000 }).not.toHaveLength(0);

  const atSecond = (path, options) => agent.request(second.url + path, options);
  const events = await listen(atSecond, { role: "viewer", agents: [agent.name] });
  const { id } = await callerAt(first, agent).submit("Never mind");
  await workspace.createAgent("elsewhere.eth", first);
  for (const event of [{ type: "tasks", agent: agent.name }, { type: "block" }])
    await expect.poll(() => events).toContainEqual(event);
  const canceledTurn = await agent.claimTurn();
  await callerAt(second, agent).result("CancelTask", { id });
  expect(await canceledTurn.write("Too late")).toBe("stop");

  // This session was created on the first instance.
  const { url } = await agent.api(`${second.url}/api/agents/${agent.name}/endpoint`);
  expect(url).toContain(second.url);
  const { token } = await agent.createCaller("busy");
  const statuses = [];
  for (let n = 0; n < 8; n++) {
    const params = { message: message("Again"), configuration: { returnImmediately: true } };
    statuses.push((await callerAt([first, second][n % 2], agent, token).call("SendMessage", params)).status);
  }
  expect(statuses).toEqual([200, 200, 200, 200, 200, 200, 429, 429]);
  await expect(instance({ HERMES_SECRET: "00".repeat(32) })).rejects.toThrow("the same HERMES_SECRET");
});

test("an instance that is stopped gives a waiting caller its task, which the other finishes", async ({
  instance,
  workspace,
}) => {
  const [first, second] = await Promise.all([instance(), instance()]);
  const agent = await createA2aAgent(workspace, first, "handover.eth");
  const asking = callerAt(second, agent).ask("Take your time");
  const turn = await agent.claimTurn();
  second.child.kill();
  const task = await asking;
  expect([stateOf(task), noteOf(task)]).toEqual(["working", expect.stringContaining(task.id)]);
  expect((await second.ended).code).toBe(0);
  await turn.finish("Done");
  expect(replyOf(await callerAt(first, agent).get(task.id))).toBe("Done");
});

test("a data folder is copied into PostgreSQL, and a backup of that restores to SQLite", async ({
  postgres,
  workspace,
}) => {
  const env = { DATABASE_URL: postgres.url };
  const stop = ({ child, ended }) => child.kill() && ended;
  const first = await workspace.startConsole();
  const agent = await workspace.createAgent("mover.eth", first);
  const token = await workspace.runOk(["token", "create", "--key", agent.key, "desk"]);
  const { id } = await callerAt(first, agent, token).submit("Keep me");
  await agent.send(agent.name, "Me too");
  const copy = ["database", "copy", "--data", "data"];
  await expect(workspace.runOk(copy, { env })).rejects.toThrow("Another console is using");
  await stop(first);
  expect(await workspace.runOk(copy, { env })).toMatch(/^Copied \d+ rows/);
  await expect(workspace.runOk(copy, { env })).rejects.toThrow("already has");

  const second = await workspace.startConsole({ port: first.port, env });
  const later = await callerAt(second, agent, token).submit("Made on PostgreSQL");
  await workspace.runOk(["backup", "saved", "--data", "data"], { env });
  await stop(second);
  await workspace.runOk(["restore", "saved", "--data", "restored"]);
  const third = await workspace.startConsole({ port: first.port, data: "restored" });
  for (const each of [id, later.id])
    expect(stateOf(await callerAt(third, agent, token).get(each))).toBe("submitted");
  expect(await agent.inbox()).toMatchObject([{ text: "Me too" }]);
});
