import { readFileSync, writeFileSync } from "node:fs";
import { peerTask, scriptedPeer } from "@/lib/a2a/outbound/peer.fixture";
import { openAgentClient } from "@/lib/cli/open-agent";
import { Caller, noteOf, replyOf, stateOf } from "./fixtures/a2a";
import { unpackSample } from "./fixtures/format-1-sample";
import { expect, test } from "./fixtures/test";

const SCOUT = "scout.alice.eth";
const ECHO = "echo.hermes.eth";

/** It records the input of each turn in the file `turns`, and answers with the prompt's last line. */
const PROGRAM = `
  const fs = require("fs"), read = (file) => fs.readFileSync(file, "utf8");
  const lastLine = (text) => text.trim().split("\\n").at(-1), said = lastLine(read(0));
  const history = JSON.parse(read(process.env.HERMES_HISTORY_FILE)).map(({ text }) => lastLine(text));
  const instructions = read(process.env.HERMES_INSTRUCTIONS_FILE);
  fs.appendFileSync("turns", JSON.stringify({ said, history, instructions }) + "\\n");
  process.stdout.write("New answer to: " + said);`;

const peerAnswer = (text) => peerTask("completed", { artifacts: [{ artifactId: "a", parts: [{ text }] }] });

test("all that version 0.1.0 stored still opens, and nothing is answered twice", { tag: "@journey" }, async ({
  workspace,
  openBrowser,
}) => {
  const peer = await scriptedPeer(
    { GetTask: () => peerAnswer("Rain"), SendMessage: () => ({ task: peerAnswer("Snow") }) },
    { token: "sesame" },
  );
  const sample = unpackSample(workspace, { peerUrl: peer.url });
  const { env, tasks } = sample;
  const hermes = await workspace.startConsole({ env });
  const [scout, friend, pest] = ["scout", "friend", "pest"].map((name) => sample.keyFile(name, hermes));
  const command = (...args) => workspace.runOk(args, { env });
  const inboxOf = async (key) =>
    JSON.parse(await command("inbox", "--key", key, "--json")).map(({ text }) => text);
  const client = await openAgentClient({ key: scout });
  const { agent, connection } = client;
  const api = async (path, options?) =>
    (await connection.session.request(agent.signer, `/api/agents/${SCOUT}/${path}`, options)).json();
  const caller = new Caller(`${hermes.url}/api/a2a/${SCOUT}`, sample.token);
  const outcomeOf = async (id) => {
    const task = await caller.get(id);
    return [stateOf(task), replyOf(task)];
  };

  await test.step("the console has its network, settings, tokens and tasks", async () => {
    expect(hermes.descriptor.networkId).toBe(sample.networkId);
    const { peers, policy } = await client.readSettings();
    expect(Object.keys(peers)).toEqual(expect.arrayContaining(["friend.eth", "pest.eth"]));
    expect(policy.biomeDefaults.canForwardFromPublic).toBe(true);
    expect((await api("endpoint")).settings).toMatchObject({ enabled: true, description: "Finds things." });
    const revoked = new Caller(caller.url, sample.revokedToken);
    expect((await revoked.call("GetTask", { id: tasks.completed })).status).toBe(401);

    expect(await outcomeOf(tasks.completed)).toEqual(["completed", "Answer to: Count"]);
    expect(await outcomeOf(tasks.redacted)).toEqual(["completed", "The key is [redacted]"]);
    expect(await outcomeOf(tasks.queued)).toEqual(["submitted", undefined]);
    const question = await caller.get(tasks.inputRequired);
    expect([stateOf(question), noteOf(question)]).toEqual(["input_required", "Which city?"]);
    expect((await caller.ask("Count", { messageId: "count", contextId: "sums" })).id).toBe(tasks.completed);
  });

  await test.step("a worker finishes the turn that it had begun", async () => {
    const events = { type: "finish", state: "completed", text: "e second." };
    await api("work/report", {
      json: { reports: [{ taskId: tasks.working, lease: sample.lease, n: 3, news: events }] },
    });
    expect(await outcomeOf(tasks.working)).toEqual(["completed", "The first half, and the second."]);
  });

  await test.step("outbound tasks go on, with the peer's token, and a webhook is called", async () => {
    expect((await api(`calls/${tasks.outboundCompleted}`)).reply).toBe("Sunny");
    expect((await api(`calls/${tasks.outboundWorking}?wait=20`)).reply).toBe("Rain");
    expect(peer.calls("SendMessage")).toEqual([]);
    expect(await command("a2a", "call", "--key", scout, "weather", "Next week?")).toBe("Snow");

    await new Caller(`${hermes.url}/api/a2a/friend.eth`).result("CancelTask", { id: tasks.withWebhook });
    await expect
      .poll(() => peer.requests.find(({ path }) => path === "/hook"))
      .toMatchObject({
        headers: { "x-a2a-notification-token": "hook-token" },
        json: { task: { id: tasks.withWebhook } },
      });
  });

  await test.step("the runner sends its spooled result, and answers only what is new", async () => {
    writeFileSync(workspace.path("agent.cjs"), PROGRAM);
    await command("send", "--key", pest, SCOUT, "Buy again");
    await workspace.startRunner({ key: scout }, ["--", process.execPath, "agent.cjs"], env);
    await expect.poll(() => outcomeOf(tasks.spooled)).toEqual(["completed", "Kept in the spool"]);
    await expect.poll(() => outcomeOf(tasks.queued)).toEqual(["completed", "New answer to: Later"]);
    expect(replyOf(await caller.ask("Oslo", { taskId: tasks.inputRequired }))).toBe("New answer to: Oslo");
    await expect.poll(() => inboxOf(friend)).toEqual(["Answer to: First", "New answer to: Second"]);
  });

  await test.step("the browser has its wallet, draft, pin and biome, and sends what waited", async () => {
    const alice = await openBrowser({
      at: hermes,
      storageState: sample.storageState(hermes),
      now: sample.now(),
    });
    await alice.page.goto(`/inbox/alice.eth/${ECHO}`);
    await expect(alice.composer).toHaveValue("Half a thought");
    await expect(alice.page.getByText("1 message pinned")).toBeVisible();
    await expect(alice.message("Waiting to go", ECHO)).toBeVisible();
    await expect(alice.messages).toContainText([
      "Hello, echo",
      "Hello, echo",
      "Waiting to go",
      "Waiting to go",
    ]);
    await expect(alice.messages).toHaveCount(4);

    await alice.walletMenu("Lock");
    await alice.button("Unlock").click();
    await expect(alice.messages).toHaveCount(4);
    await alice.page.goto(`/inbox/${SCOUT}/pest.eth`);
    await expect(alice.page.getByRole("heading", { name: "pest.eth is blocked" })).toBeVisible();
    await alice.page.goto("/biomes/office.alice.eth?tab=feed");
    await expect(alice.message(/^Answer to: .*Any news\?/, SCOUT)).toBeVisible();
    await alice.sendMessage(`@${SCOUT} And now?`);
    await expect(alice.message(/^New answer to: .*And now\?/, SCOUT)).toBeVisible();
  });

  // The old runner had answered "Quiet" with no reply, so only its journal keeps that from running again.
  const turns = readFileSync(workspace.path("turns"), "utf8").trim().split("\n").map(JSON.parse);
  expect(turns.toSorted((a, b) => a.said.localeCompare(b.said))).toMatchObject([
    { said: `@${SCOUT} And now?`, instructions: expect.stringMatching(/^Be brief\..*Share all\.$/s) },
    { said: "Later", instructions: "Be brief." },
    { said: "Oslo", history: ["Book", "Which city?"] },
    { said: "Second", history: ["First", "Answer to: First", "Quiet"] },
  ]);
});
