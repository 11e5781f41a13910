import { existsSync, readFileSync } from "node:fs";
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
import { expect, test } from "./fixtures/test";

const waitForState = (caller, id, state) =>
  expect.poll(async () => stateOf(await caller.get(id))).toBe(state);

test.describe("with a reply window of 1 second and a deadline of 2", () => {
  const env = { A2A_REPLY_WINDOW: "1", A2A_TASK_DEADLINE: "2" };

  test("a live worker may run past both, and a later get has its result", async ({ workspace }) => {
    const { url } = await workspace.startConsole({ env });
    const slow = new Caller(`${url}/api/a2a/slow.hermes.eth`);
    const task = await slow.ask("3");
    expect(stateOf(task)).toBe("working");
    expect(noteOf(task)).toContain(`GetTask (tasks/get) and the id ${task.id}`);
    await waitForState(slow, task.id, "completed");
    expect(replyOf(await slow.get(task.id))).toBe("done");
  });

  test("a silent worker fails its task, and what it sends later is still served", async ({ workspace }) => {
    const agent = await createA2aAgent(workspace, await workspace.startConsole({ env }), "silent.eth");
    const { url, posts } = await startWebhookReceiver();
    const { id } = await agent.local.submit("Think", {}, { taskPushNotificationConfig: { url } });
    const turn = await agent.claimTurn();
    await turn.write("Half ");
    await waitForState(agent.local, id, "failed");
    expect(noteOf(await agent.local.get(id))).toBe("The worker gave no sign of life for 2 seconds.");

    await turn.finish("and the rest");
    const task = await agent.local.get(id);
    expect([stateOf(task), replyOf(task)]).toEqual(["failed", "Half and the rest"]);
    expect(noteOf(task)).toContain("The whole result came later");
    expect(streamedText(await collect(agent.local.stream("SubscribeToTask", { id })))).toBe(
      "Half and the rest",
    );
    await expect.poll(() => replyOf(posts.at(-1).body.task)).toBe("Half and the rest");
  });
});

test("the reply is all that was streamed, for send, stream and get", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("streamed.eth");
  async function work() {
    const turn = await agent.claimTurn();
    await turn.write("ab");
    await turn.write("cd");
    await turn.finish("");
  }
  const [sent] = await Promise.all([agent.local.ask("Go"), work()]);
  const [events] = await Promise.all([
    collect(agent.local.stream("SendStreamingMessage", { message: message("Go") })),
    work(),
  ]);
  expect([replyOf(sent), streamedText(events), replyOf(await agent.local.get(sent.id))]).toEqual([
    "abcd",
    "abcd",
    "abcd",
  ]);
});

test("a progress note is a status, and no part of the result", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("progress.eth");
  const { id } = await agent.local.submit("3 + 4");
  const turn = await agent.claimTurn();
  await turn.report({ type: "progress", text: "loading" });
  expect(noteOf(await agent.local.get(id))).toBe("loading");
  await turn.finish("7");
  const task = await agent.local.get(id);
  expect(replyOf(task)).toBe("7");
  expect(JSON.stringify(task)).not.toContain("loading");
});

test("a subscriber that returns has all that it missed, and then the rest live", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("resubscribed.eth");
  const { id } = await agent.local.submit("Count");
  const turn = await agent.claimTurn();
  const first = agent.local.stream("SubscribeToTask", { id });
  await first.next();
  for (const chunk of ["1 ", "2 "]) {
    await turn.write(chunk);
    expect(streamedText([(await first.next()).value])).toBe(chunk);
  }
  await first.return();
  for (const chunk of ["3 ", "4 "]) await turn.write(chunk);

  const second = agent.local.stream("SubscribeToTask", { id });
  expect(streamedText([(await second.next()).value])).toBe("1 2 3 4 ");
  await turn.finish("5");
  const rest = await collect(second);
  expect([streamedText(rest), stateOf(rest.at(-1).statusUpdate)]).toEqual(["5", "completed"]);
});

test("three turns on one task are six messages, in order", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("multi-turn.eth", { turnsPerContext: 3 });
  let task = {};
  for (const [said, reply] of [
    ["a", "[INPUT_REQUIRED] b"],
    ["c", "[INPUT_REQUIRED] d"],
    ["e", "f"],
  ]) {
    const asked = agent.local.ask(said, { taskId: task.id });
    await (await agent.claimTurn()).finish(reply);
    task = await asked;
    expect(stateOf(task)).toBe(reply === "f" ? "completed" : "input_required");
  }
  expect(task.history.map(({ role, parts }) => `${role.slice(5)} ${parts[0].text}`)).toEqual([
    "USER a",
    "AGENT b",
    "USER c",
    "AGENT d",
    "USER e",
    "AGENT f",
  ]);
  await expect(agent.local.ask("g", { contextId: task.contextId })).rejects.toThrow("limit of 3 messages");
});

test("a second cancel gives the same task, and a completed task cannot be cancelled", async ({
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("canceled.eth");
  const waiting = agent.local.ask("Long job");
  const stubbornTurn = await agent.claimTurn();
  const cancelled = await agent.local.result("CancelTask", { id: stubbornTurn.taskId });
  expect(stateOf(cancelled)).toBe("canceled");
  expect(await waiting).toEqual(cancelled);
  expect(await stubbornTurn.write("Still here ")).toBe("stop");
  await stubbornTurn.finish("and done");
  expect(await agent.local.result("CancelTask", { id: stubbornTurn.taskId })).toEqual(cancelled);

  const { id } = await agent.local.submit("Short job");
  await (await agent.claimTurn()).finish("Done");
  expect((await agent.local.rpc("CancelTask", { id })).error.code).toBe(-32002);
});

test("a retried message is one task, and another caller's with that id is its own", async ({
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("deduplicated.eth");
  const [alice, bob] = [await agent.createCaller("alice"), await agent.createCaller("bob")];
  const send = async (caller, text = "Pay once") => (await caller.submit(text, { messageId: "m-1" })).id;
  const ids = await Promise.all([send(alice), send(alice), send(alice)]);
  expect(new Set([...ids, await send(alice)]).size).toBe(1);
  expect(new Set([ids[0], await send(bob), await send(alice, "Other words")]).size).toBe(3);
  await agent.configure({ deduplicate: false });
  expect(await send(alice)).not.toBe(ids[0]);
});

test("one caller finds nothing of another's task or context", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("isolated.eth");
  const [alice, bob] = [await agent.createCaller("alice"), await agent.createCaller("bob")];
  const { id, contextId } = await alice.submit("Private");
  const calls = [
    ...["GetTask", "CancelTask", "SubscribeToTask", "tasks/get", "tasks/cancel"].map((method) => [
      method,
      { id },
    ]),
    ["ListTaskPushNotificationConfigs", { taskId: id }],
    ["CreateTaskPushNotificationConfig", { taskId: id, url: "http://127.0.0.1:1" }],
    ["SendMessage", { message: message("Mine now", { taskId: id }) }],
    ["SendMessage", { message: message("Mine now", { contextId }) }],
  ];
  for (const [method, params] of calls)
    expect((await bob.rpc(method, params)).error?.code, method).toBe(-32001);
  for (const params of [{}, { contextId }]) expect((await bob.result("ListTasks", params)).tasks).toEqual([]);

  // Two callers who choose the same name have a context each, for the worker too.
  await alice.result("CancelTask", { id });
  for (const caller of [alice, bob]) await caller.submit("Hello", { contextId: "default" });
  expect((await agent.claimTurn()).contextId).not.toBe((await agent.claimTurn()).contextId);
});

test("a caller that hangs up detaches, and its task goes on", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("hangup.eth");
  const leaving = new AbortController();
  const call = agent.local.call("SendMessage", { message: message("Bye") }, { signal: leaving.signal });
  const turn = await agent.claimTurn();
  leaving.abort();
  await expect(call).rejects.toThrow();
  await expect
    .poll(async () => (await agent.api(`/api/tasks/${turn.taskId}`)).events.at(-1).why)
    .toBe("hang-up");
  await turn.finish("Kept");
  expect(replyOf(await agent.local.get(turn.taskId))).toBe("Kept");
});

test("a token's reply window overrides the agent's", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("window.eth", { replyWindow: 3600 });
  expect(stateOf(await (await agent.createCaller("hurried", 0.1)).ask("Quick"))).toBe("working");
});

test("a webhook is retried until it is accepted", async ({ newA2aAgent }) => {
  const agent = await newA2aAgent("push.eth");
  const { url, posts } = await startWebhookReceiver([503]);
  const authentication = { scheme: "Bearer", credentials: "hook-secret" };
  const { id } = await agent.local.submit(
    "Tell me",
    {},
    { taskPushNotificationConfig: { url, token: "mine", authentication } },
  );
  await (await agent.claimTurn()).finish("Here");
  await expect.poll(() => posts.map(({ status }) => status)).toEqual([503, 200]);
  expect(posts[1].body.task).toEqual(await agent.local.get(id));
  expect(posts[1].headers).toMatchObject({
    authorization: "Bearer hook-secret",
    "x-a2a-notification-token": "mine",
  });
});

test("after kill -9 under load, every acknowledged task is there, and ends once", async ({ workspace }) => {
  const env = { A2A_RATE_LIMIT: "1000000" };
  const first = await workspace.startConsole({ env });
  const agent = await createA2aAgent(workspace, first, "loaded.eth");
  // It outlives the console, and notes each task that it runs.
  const program = 'echo "$HERMES_TASK_ID" >> runs; tail -n 1';
  workspace.spawn(["run", "--key", agent.key, "--concurrency", "8", "--", "sh", "-c", program]);
  const echo = new Caller(`${first.url}/`);
  const acknowledged = [];
  const load = Promise.allSettled(
    [agent.local, echo, echo, echo].map(async (caller, lane) => {
      for (let n = 0; ; n++)
        acknowledged.push({ caller, text: `${lane}.${n}`, ...(await caller.submit(`${lane}.${n}`)) });
    }),
  );
  const ran = () =>
    existsSync(workspace.path("runs")) ? readFileSync(workspace.path("runs"), "utf8").trim().split("\n") : [];
  await expect.poll(() => ran().length, { intervals: [20] }).toBeGreaterThan(10);
  first.child.kill("SIGKILL");
  await Promise.all([load, first.ended]);

  await workspace.startConsole({ port: first.port, env });
  for (const { caller, id, text } of acknowledged) {
    await collect(caller.stream("SubscribeToTask", { id }));
    const task = await caller.get(id);
    // The demo agent's runner died with the console, so what it had begun has failed, and says so.
    if (caller === echo && stateOf(task) === "failed") expect(noteOf(task)).toContain("runner stopped");
    else expect([stateOf(task), replyOf(task).split("\n").at(-1)]).toEqual(["completed", text]);
  }
  expect(new Set(ran()).size).toBe(ran().length);
});
