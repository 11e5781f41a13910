// biome-ignore-all lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pg from "pg";
import { findPostgres, startPostgres } from "@/scripts/postgres.js";
import {
  Caller,
  collect,
  hostAgent,
  message,
  noteOf,
  replyOf,
  stateOf,
  streamedText,
  webhookReceiver,
} from "./fixtures/a2a";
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

const at = ({ url }, { name }, token?) => new Caller(`${url}/api/a2a/${name}`, token);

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
  const agent = await hostAgent(workspace, instances[0], "sturdy.eth");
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
  /** As a client behind a load balancer would: it sends the same message again, to either, until one takes it. */
  async function submit(n) {
    const params = { message: message(`job-${n}`), configuration: { returnImmediately: true } };
    for (let turn = n; ; turn++) {
      const answer = await at(instances[turn % 2], agent)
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
    expect(replyOf(await at(instances[n % 2], agent).get(id))).toBe(n),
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
  const agent = await hostAgent(workspace, first, "shared.eth");
  const hook = await webhookReceiver();

  const configuration = { taskPushNotificationConfig: { url: hook.url } };
  const streaming = collect(
    at(second, agent).stream("SendStreamingMessage", { message: message("Go"), configuration }),
  );
  const turn = await agent.take();
  await turn.write("Before, ");
  await postgres.crash();
  await postgres.start();
  await turn.finish("and after.");
  expect(streamedText(await streaming)).toBe("Before, and after.");
  const endings = () => hook.posts.filter(({ body }) => stateOf(body.task) === "completed");
  await expect.poll(endings, { timeout: 60_000 }).not.toHaveLength(0);

  const { id } = await at(first, agent).submit("Never mind");
  const doomed = await agent.take();
  await at(second, agent).result("CancelTask", { id });
  expect(await doomed.write("Too late")).toBe("stop");

  // The session was made on the first.
  const { url } = await agent.api(`${second.url}/api/agents/${agent.name}/endpoint`);
  expect(url).toContain(second.url);
  const { token } = await agent.caller("busy");
  const statuses = [];
  for (let n = 0; n < 8; n++) {
    const params = { message: message("Again"), configuration: { returnImmediately: true } };
    statuses.push((await at([first, second][n % 2], agent, token).call("SendMessage", params)).status);
  }
  expect(statuses).toEqual([200, 200, 200, 200, 200, 200, 429, 429]);
  await expect(instance({ HERMES_SECRET: "00".repeat(32) })).rejects.toThrow("the same HERMES_SECRET");
});

test("an instance that is stopped gives a waiting caller its task, which the other finishes", async ({
  instance,
  workspace,
}) => {
  const [first, second] = await Promise.all([instance(), instance()]);
  const agent = await hostAgent(workspace, first, "handover.eth");
  const asking = at(second, agent).ask("Take your time");
  const turn = await agent.take();
  second.child.kill();
  const task = await asking;
  expect([stateOf(task), noteOf(task)]).toEqual(["working", expect.stringContaining(task.id)]);
  expect((await second.ended).code).toBe(0);
  await turn.finish("Done");
  expect(replyOf(await at(first, agent).get(task.id))).toBe("Done");
});

test("a data folder is copied into PostgreSQL, and a backup of that restores to SQLite", async ({
  postgres,
  workspace,
}) => {
  const env = { DATABASE_URL: postgres.url };
  const stop = ({ child, ended }) => child.kill() && ended;
  const first = await workspace.startConsole();
  const agent = await workspace.agent("mover.eth", first);
  const token = await workspace.ok(["token", "create", "--key", agent.key, "desk"]);
  const { id } = await at(first, agent, token).submit("Keep me");
  await agent.send(agent.name, "Me too");
  const copy = ["database", "copy", "--data", "data"];
  await expect(workspace.ok(copy, { env })).rejects.toThrow("Another console is using");
  await stop(first);
  expect(await workspace.ok(copy, { env })).toMatch(/^Copied \d+ rows/);
  await expect(workspace.ok(copy, { env })).rejects.toThrow("already has");

  const second = await workspace.startConsole({ port: first.port, env });
  const later = await at(second, agent, token).submit("Made on PostgreSQL");
  await workspace.ok(["backup", "saved", "--data", "data"], { env });
  await stop(second);
  await workspace.ok(["restore", "saved", "--data", "restored"]);
  const third = await workspace.startConsole({ port: first.port, data: "restored" });
  for (const each of [id, later.id])
    expect(stateOf(await at(third, agent, token).get(each))).toBe("submitted");
  expect(await agent.inbox()).toMatchObject([{ text: "Me too" }]);
});
