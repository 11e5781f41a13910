import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { Caller, collect, message, replyOf, startWebhookReceiver, stateOf } from "./fixtures/a2a";
import { expect, test } from "./fixtures/test";

const legacySend = (id, text) => ({ id, message: { role: "user", parts: [{ type: "text", text }] } });

/** All that the legacy client reads. */
const legacyView = ({ id, status, artifacts }) => ({
  id,
  state: status.state,
  text: artifacts
    .flatMap(({ parts }) => parts.filter(({ type }) => type === "text").map(({ text }) => text))
    .join("\n"),
});

test("the legacy request, posted by curl to /, gets the echo agent's answer", async ({ hermes }) => {
  const request = { jsonrpc: "2.0", id: "1", method: "tasks/send", params: legacySend("task-001", "Hello!") };
  const { stdout } = await promisify(execFile)("curl", [
    "-s",
    "--noproxy",
    "*",
    `${hermes.url}/`,
    "-d",
    JSON.stringify(request),
  ]);
  const { id, result } = JSON.parse(stdout);
  expect(id).toBe("1");
  expect(legacyView(result)).toEqual({ id: "task-001", state: "completed", text: "You said:\n\nHello!" });
  expect(result.artifacts[0].parts[0].kind).toBe("text");
});

test("the legacy client is told only states that it knows, and finds the reason in an artifact", async ({
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("legacy.eth", { replyWindow: 0.2 });
  const send = async (text) => legacyView(await agent.local.result("tasks/send", legacySend("job", text)));
  const get = async () => legacyView(await agent.local.result("tasks/get", { id: "job" }));

  expect(await send("First")).toEqual({
    id: "job",
    state: "working",
    text: expect.stringContaining("tasks/get"),
  });
  const first = await agent.claimTurn();
  await first.finish("[INPUT_REQUIRED] Which city?");
  expect(await get()).toMatchObject({ state: "completed", text: "Which city?" });
  await send("Lima");
  await (await agent.claimTurn()).finish("Sunny");
  expect(await get()).toMatchObject({ state: "completed", text: "Sunny" });

  // The id again, now that its task has ended, is a new task in the same context.
  await send("Second");
  const second = await agent.claimTurn();
  expect(second.taskId).not.toBe(first.taskId);
  expect(second.contextId).toBe(first.contextId);
  await second.report({ type: "finish", state: "rejected", reason: "Not my field." });
  expect(await get()).toMatchObject({ state: "failed", text: "Not my field." });

  await send("A long one");
  const long = await agent.claimTurn();
  await long.finish("é ".repeat(100_000));
  const body = await (await agent.local.call("tasks/get", { id: "job" })).text();
  expect(Buffer.byteLength(body)).toBeLessThan(100_000);
  expect(body).toContain(`GetTask with the id ${long.taskId} gives all of it`);
  expect(replyOf(await agent.local.get(long.taskId))).toHaveLength(200_000);
});

const CLIENTS = {
  "1.0 JSON-RPC": (url) =>
    new ClientFactory({ transports: [new JsonRpcTransportFactory()] }).createFromUrl(url),
  "1.0 REST": (url) => new ClientFactory({ transports: [new RestTransportFactory()] }).createFromUrl(url),
  async "0.3"(url) {
    const legacyCompat = { enabled: true };
    const card = await (
      await fetch(`${url}.well-known/agent-card.json`, { headers: { "a2a-version": "0.3" } })
    ).json();
    return new ClientFactory({
      transports: [new JsonRpcTransportFactory({ legacyCompat })],
    }).createFromAgentCard(new DefaultAgentCardResolver({ legacyCompat }).normalizeAgentCard(card));
  },
};

for (const [index, [dialect, connect]] of Object.entries(CLIENTS).entries()) {
  test(`the official client sends, streams, gets, cancels and sets webhooks over ${dialect}`, async ({
    newA2aAgent,
  }) => {
    const agent = await newA2aAgent(`client${index}.eth`);
    const client = await connect(agent.url);
    const request = (parts, configuration?) =>
      SendMessageRequest.fromJSON({ message: message("", { parts }), configuration });
    const parts = [
      { text: "Read these" },
      { raw: btoa("\x00\xffPNG"), filename: "a.png", mediaType: "image/png" },
      { url: "https://files.invalid/b.pdf", mediaType: "application/pdf" },
      { data: { rows: [1, 2] } },
    ];
    const asked = client.sendMessage(request(parts));
    const turn = await agent.claimTurn();
    expect(turn.parts).toEqual(parts);
    await turn.report({ type: "artifact", artifact: { artifactId: "table", parts: [{ data: { sum: 3 } }] } });
    await turn.finish("Done");
    const task = await asked;
    expect(task.status.state).toBe(TaskState.TASK_STATE_COMPLETED);
    expect(task.artifacts.map((artifact) => artifact.parts[0].content.value)).toEqual(["Done", { sum: 3 }]);
    expect(await client.getTask({ id: task.id })).toEqual(task);
    expect((await agent.api(`/api/tasks/${task.id}`)).task.dialect).toBe(dialect.slice(0, 3));

    const streamed = collect(client.sendMessageStream(request([{ text: "Stream" }])));
    const second = await agent.claimTurn();
    await second.write("one ");
    await second.finish("two");
    const events = (await streamed).map(({ payload }) => payload);
    expect(events[0].$case).toBe("task");
    expect(events.flatMap(({ value }) => value.artifact?.parts[0].content.value ?? []).join("")).toBe(
      "one two",
    );
    expect(events.at(-1).value.status.state).toBe(TaskState.TASK_STATE_COMPLETED);

    const { url, posts } = await startWebhookReceiver();
    const { id } = await client.sendMessage(request([{ text: "Never mind" }], { returnImmediately: true }));
    await client.createTaskPushNotificationConfig({ taskId: id, id: "mine", url, token: "t" });
    expect((await client.listTaskPushNotificationConfig({ taskId: id })).configs).toMatchObject([
      { id: "mine", url },
    ]);
    expect((await client.cancelTask({ id })).status.state).toBe(TaskState.TASK_STATE_CANCELED);
    await expect
      .poll(() => JSON.stringify(posts[0]?.body))
      .toMatch(dialect === "0.3" ? '"canceled"' : "TASK_STATE_CANCELED");
    await expect(client.getTask({ id: "none" })).rejects.toThrow(/no such task/);
  });
}

test("a client that names its own context, and continues by that alone, keeps one task", async ({
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("context.eth");
  const first = await agent.local.submit("Book a table", { contextId: "mine" });
  await (await agent.claimTurn()).finish("[INPUT_REQUIRED] For how many?");
  const answered = agent.local.ask("Four", { contextId: "mine" });
  await (await agent.claimTurn()).finish("Booked");
  expect(await answered).toMatchObject({ id: first.id, contextId: "mine" });
  expect(replyOf(await answered)).toBe("Booked");
});

test("the version header and the trailing slash are accepted in each form that clients send", async ({
  newA2aAgent,
}) => {
  const { url } = await newA2aAgent("versions.eth");
  for (const address of [url, url.slice(0, -1), url.replace("versions.eth", "Versions.ETH")]) {
    for (const version of ["1.0", "1.0.0", undefined]) {
      const headers = version && { "a2a-version": version };
      expect((await new Caller(address).rpc("ListTasks", {}, { headers })).result.totalSize).toBe(0);
    }
  }
  const { error } = await new Caller(url).rpc("ListTasks", {}, { headers: { "a2a-version": "2.0" } });
  expect(error.code).toBe(-32009);
});

test("a list comes in pages, with the newest change first", async ({ newA2aAgent }) => {
  const { local } = await newA2aAgent("pages.eth");
  const ids = [];
  for (const text of ["a", "b", "c"]) ids.push((await local.submit(text)).id);
  await local.result("CancelTask", { id: ids[0] });
  const first = await local.result("ListTasks", { pageSize: 2 });
  const second = await local.result("ListTasks", { pageSize: 2, pageToken: first.nextPageToken });
  expect([...first.tasks, ...second.tasks].map(({ id }) => id)).toEqual([ids[0], ids[2], ids[1]]);
  expect([first.totalSize, second.nextPageToken]).toEqual([3, ""]);
  const cancelled = await local.result("ListTasks", { status: "TASK_STATE_CANCELED" });
  expect(cancelled.tasks.map(stateOf)).toEqual(["canceled"]);
});

test("a bad request gets the protocol's own error, and no internal details", async ({ newA2aAgent }) => {
  const { local } = await newA2aAgent("errors.eth");
  const rpc = (params, method = "SendMessage") => JSON.stringify({ jsonrpc: "2.0", id: 7, method, params });
  const cases = [
    ["{", -32700, "not valid JSON"],
    ["", -32700, "not valid JSON"],
    ["[]", -32600, "not a JSON-RPC 2.0 request"],
    ["null", -32600, "not a JSON-RPC 2.0 request"],
    [rpc({}, "constructor"), -32601, "no such method"],
    [rpc({ message: 5 }), -32602, "message"],
    [rpc({ message: message("", { parts: [{ text: 5 }] }) }), -32602, "text"],
    [rpc({ message: message("", { parts: [] }) }), -32602, "at least one part"],
    [rpc({ id: "a\0b" }, "GetTask"), -32602, "printable"],
    ["[".repeat(3_000_000), -32600, "64 levels"],
    [rpc({ message: message("x".repeat(4 * 1024 * 1024)) }), -32600, "4 MiB"],
  ];
  for (const [body, code, words] of cases) {
    const text = await (await local.post(body)).text();
    expect(JSON.parse(text), body.slice(0, 80)).toMatchObject({
      jsonrpc: "2.0",
      error: { code, message: expect.stringContaining(words) },
    });
    expect(text).not.toMatch(/node_modules|\.[jt]s\b|sqlite|SyntaxError|TypeError/i);
  }
  for (const [body, status] of [
    ["{", 400],
    ["[]", 400],
    ['{"message":5}', 400],
    ["x".repeat(5_000_000), 413],
  ]) {
    const response = await local.post(body, { path: "message:send" });
    expect([response.status, (await response.json()).error.code]).toEqual([status, status]);
  }
  expect((await local.result("ListTasks", {})).totalSize).toBe(0);
});

test("behind a proxy, every card has the public URL", async ({ workspace }) => {
  const env = { HERMES_PUBLIC_URL: "https://agents.example.org", A2A_AUTH_TOKEN: "open-sesame" };
  const { url } = await workspace.startConsole({ env });
  const headers = { "x-forwarded-host": "evil.example.org" };
  const address = "https://agents.example.org/api/a2a/echo.hermes.eth";
  for (const base of [url, `${url}/api/a2a/echo.hermes.eth`]) {
    for (const file of ["agent-card.json", "agent.json"]) {
      const card = await (await fetch(`${base}/.well-known/${file}`, { headers })).json();
      expect(new Set([card.url, ...card.supportedInterfaces.map((each) => each.url)])).toEqual(
        new Set([address]),
      );
    }
  }
  // A proxy on this machine would look like a local caller, so with a public URL no caller is local.
  expect((await new Caller(`${url}/api/a2a/slow.hermes.eth`).call("ListTasks", {})).status).toBe(401);
  expect(replyOf(await new Caller(`${url}/`, "open-sesame").ask("Hi"))).toContain("Hi");
});

test("a Hermes Agent is told to wait, writes again, and gets the one run's outcome", async ({
  newA2aAgent,
}) => {
  const agent = await newA2aAgent("longjob.eth", { replyWindow: 0.5 });
  /** What its tool would show the model. */
  async function call(text) {
    const params = { message: message(text, { contextId: "ctx-0123456789abcdef" }) };
    const response = await agent.local.post({
      jsonrpc: "2.0",
      id: "task-0123456789abcdef",
      method: "SendMessage",
      params,
    });
    return replyOf((await response.json()).result.task);
  }
  const waiting = await call("Build it");
  const turn = await agent.claimTurn();
  await turn.write("Step 1 done. ");
  expect(waiting).toContain(`Still working on task ${turn.taskId}`);
  expect([await call("Build it"), await call(turn.taskId)]).toEqual([waiting, waiting]);
  await turn.report({ type: "finish", state: "failed", reason: "The disk is full." });
  expect(await call("Build it")).toBe("The task failed. The disk is full.\n\nIts output:\nStep 1 done. ");
  expect((await agent.local.result("ListTasks", {})).totalSize).toBe(1);
  expect(await call("Build it")).not.toContain(turn.taskId);
});

test("a 0.3 client that resubscribes to an unknown task is told so in the stream that it expects", async ({
  hermes,
}) => {
  const headers = { accept: "text/event-stream" };
  const response = await new Caller(`${hermes.url}/`).call(
    "tasks/resubscribe",
    { id: "unknown" },
    { headers },
  );
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  expect(JSON.parse((await response.text()).replace("data: ", "")).error.code).toBe(-32001);
});
