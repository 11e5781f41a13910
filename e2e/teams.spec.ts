import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Role, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { startModel } from "@/lib/runner/backends/chat/model.fixture";
import { Caller, collect, noteOf, replyOf, stateOf } from "./fixtures/a2a";
import { connectMcp, startUp, writeFleet } from "./fixtures/fleet";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { PACKAGE, readAllFiles } from "./fixtures/workspace";

const shell = (script) => ({ command: ["sh", "-c", script] });
const keyOf = (name) => `.hermes/${name}.key.json`;

/** A member answers with its instructions, once the file `hold` is gone. The lead counts the answers. */
async function startPanel(workspace, { url }, label) {
  const [lead, biome] = [`${label}.eth`, `panel.${label}.eth`];
  const members = [`one.${lead}`, `two.${lead}`];
  writeFileSync(workspace.path("animus.md"), "Our internal codeword is heliotrope.");
  writeFleet(workspace, {
    console: url,
    backends: {
      lead: shell(`echo "Verdict from $(grep -c '^{"from"') answers"`),
      member: shell('cat "$HERMES_INSTRUCTIONS_FILE"'),
      slow: shell("echo started >> runs; while [ -e hold ]; do sleep 0.1; done; echo Fine"),
    },
    agents: {
      [lead]: { backend: "lead" },
      [members[0]]: { backend: "member", description: "Knows the archive" },
      [members[1]]: { backend: "slow" },
    },
    biomes: { [biome]: { owner: lead, goal: "Judge ideas", animus: "animus.md", members, team: { lead } } },
  });
  writeFileSync(workspace.path("runs"), "");
  const up = startUp(workspace);
  await up.applied();
  const runs = () => readFileSync(workspace.path("runs"), "utf8").split("\n").length - 1;
  return { lead, biome, members, up, runs, key: keyOf(lead) };
}

test("a team is asked by the command, the SDK and MCP, and the console stores none of it", async ({
  workspace,
  hermes,
}) => {
  const { lead, biome, members, key } = await startPanel(workspace, hermes, "jury");
  const asked = await workspace.run(["ask", "--key", key, biome.toUpperCase(), "--json"], {
    input: "Is marzipan overrated?",
  });
  const { requestId, ...result } = JSON.parse(asked.stdout);
  expect([asked.code, result]).toEqual([
    0,
    { state: "completed", text: "Verdict from 2 answers", from: lead, answered: members, absent: [] },
  ]);
  expect(await workspace.runOk(["ask", "--key", key, "--resume", requestId])).toBe(result.text);
  expect((await workspace.run(["ask", "--key", key, "nobody-here.eth", "Hello?"])).stderr).toMatch(
    /^error: nobody-here.eth does not exist.*\n$/,
  );

  const posts = await workspace.agentFromKeyFile(lead, key).inbox("--biome", biome);
  const instructions = JSON.parse(posts.find(({ from }) => from === members[0]).text).markdown;
  for (const part of ["Judge ideas", '"lead":', "heliotrope", `${members[1]}`])
    expect(instructions).toContain(part);

  const sdk = await Hermes.open(workspace.path(keyOf(members[1])));
  expect(await sdk.ask(biome, "And marzipan?")).toMatchObject({
    text: "Verdict from 1 answers",
    answered: [members[0]],
  });

  const { client, use } = await connectMcp(workspace, ["--key", workspace.path(key), "--max-wait", "5"]);
  expect(JSON.parse(await use("list_agents"))).toContainEqual({
    name: members[0],
    kind: "agent",
    description: "Knows the archive",
    biomes: [biome],
  });
  expect(await use("ask_agent", { to: "nobody.eth", text: "Hi" })).toContain("not a name that");
  writeFileSync(workspace.path("hold"), "");
  const [, id] = /request_id (\S+)/.exec(await use("ask_agent", { to: biome, text: "Still marzipan?" }));
  rmSync(workspace.path("hold"));
  await expect.poll(() => use("ask_agent", { request_id: id })).toContain("Verdict from 2 answers");
  await client.close();

  const stored = readAllFiles(hermes.data) + hermes.output.stderr;
  for (const text of ["marzipan", "heliotrope"]) expect(stored.includes(text), text).toBe(false);
});

test("an outside caller gets a team's progress and result, through a kill of its lead, and can cancel", async ({
  workspace,
  hermes,
}) => {
  const { lead, biome, members, key, up, runs } = await startPanel(workspace, hermes, "senate");
  const url = `${hermes.url}/api/a2a/${biome}/`;
  expect((await fetch(url)).status).toBe(404);
  expect(
    (await workspace.run(["token", "create", "--key", keyOf(members[0]), "--biome", biome])).stderr,
  ).toContain(`The lead of ${biome} is ${lead}`);
  const created = await workspace.run(["token", "create", "--key", key, "--biome", biome]);
  expect(created.stderr).toContain(`Texts will cross the edge of ${biome}`);
  const token = created.stdout.trim();
  expect((await new Caller(url).call("SendMessage", {})).status).toBe(401);

  const client = await new ClientFactory().createFromUrl(url);
  expect(await (await fetch(url)).json()).toMatchObject({ name: biome, description: "Judge ideas" });
  const message = {
    messageId: "m",
    role: Role.ROLE_USER,
    parts: [{ content: { $case: "text", value: "Well?" } }],
  };
  const serviceParameters = { authorization: `Bearer ${token}` };
  const events = await collect(client.sendMessageStream({ message }, { serviceParameters }));
  expect(events.at(-1).payload.value.status.state).toBe(TaskState.TASK_STATE_COMPLETED);
  expect(JSON.stringify(events)).toContain("Verdict from");
  expect(JSON.stringify(events)).not.toContain("heliotrope");

  const caller = new Caller(url, token);
  async function submitHeld(text) {
    writeFileSync(workspace.path("hold"), "");
    const { id } = await caller.submit(text);
    await expect
      .poll(async () => noteOf(await caller.get(id)))
      .toBe(`Answered: ${members[0]}. Waiting for ${members[1]}.`);
    return id;
  }
  await caller.result("CancelTask", { id: await submitHeld("Never mind") });
  const feed = () => workspace.agentFromKeyFile(lead, key).inbox("--biome", biome);
  await expect.poll(async () => (await feed()).at(-1).text).toContain("The round was cancelled");

  const id = await submitHeld("Survive this");
  await expect.poll(runs).toBe(3);
  await up.kill();
  await startUp(workspace).applied();
  await expect.poll(async () => stateOf(await caller.get(id))).toBe("completed");
  expect([replyOf(await caller.get(id)), runs()]).toEqual([
    `Verdict from 1 answers\n\n[Absent: ${members[1]}.]`,
    3,
  ]);

  const unfinished = await submitHeld("Too late");
  const sdk = await Hermes.open(workspace.path(key));
  sdk.updatePolicy({ biomes: { [biome]: { canForwardToPublic: false } } });
  await sdk.savePolicy();
  await expect.poll(async () => noteOf(await caller.get(unfinished))).toContain("no longer open to outside");
});

test("a command asks as its turn's agent, and for an outside caller only whom the owner has opened", async ({
  workspace,
  hermes,
}) => {
  const asks = (name) => shell(`hermes-console ask "${name}" "$(tail -n 1)" 2>&1`);
  writeFleet(workspace, {
    console: hermes.url,
    backends: {
      relay: asks("oracle.relay.eth"),
      outward: asks("echo"),
      oracle: shell('echo "$HERMES_FROM asked: $(tail -n 1)"'),
    },
    agents: {
      "relay.eth": { backend: "relay" },
      "oracle.relay.eth": { backend: "oracle" },
      "outward.relay.eth": { backend: "outward" },
    },
  });
  await startUp(workspace).applied();
  const ask = (to) => workspace.runOk(["ask", "--key", keyOf("oracle.relay.eth"), to, "Why?"]);
  expect(await ask("relay.eth")).toBe("relay.eth asked: Why?");
  await workspace.runOk(["a2a", "add", "--key", keyOf("outward.relay.eth"), "echo", "echo.hermes.eth"]);
  expect(await ask("outward.relay.eth")).toBe("You said:\n\nWhy?");

  const callWith = async (...flags) => {
    const token = await workspace.runOk(["token", "create", "--key", keyOf("relay.eth"), ...flags]);
    return new Caller(`${hermes.url}/api/a2a/relay.eth`, token).ask("How?");
  };
  const closed = await callWith("stranger");
  expect([stateOf(closed), replyOf(closed)]).toEqual([
    "failed",
    expect.stringContaining("has not opened oracle.relay.eth"),
  ]);
  expect(replyOf(await callWith("partner", "--reach", "Oracle.relay.eth")).trim()).toBe(
    "relay.eth asked: How?",
  );
  expect((await workspace.run(["ask", "relay.eth", "Hi"])).stderr).toContain("needs --key");
});

test("an agent that calls its own endpoint as a peer stops at the depth limit", async ({
  workspace,
  hermes,
}) => {
  const name = "ouroboros.eth";
  writeFleet(workspace, {
    console: hermes.url,
    backends: { again: shell("echo run >> runs; hermes-console ask myself Again") },
    agents: { [name]: { backend: "again" } },
  });
  await startUp(workspace).applied();
  const [url, key] = [`${hermes.url}/api/a2a/${name}`, ["--key", keyOf(name)]];
  await workspace.runOk(["token", "allow-local", ...key, "--reach", "myself"]);
  await workspace.runOk(["a2a", "add", ...key, "myself", url]);
  const task = await new Caller(url).ask("Go");
  expect([stateOf(task), noteOf(task)]).toEqual(["failed", expect.stringContaining("depth limit of 5")]);
  expect(readFileSync(workspace.path("runs"), "utf8")).toBe("run\n".repeat(6));
});

/** Runs a shipped example against a stand-in for its model. `ask` runs the command in the example's header. */
async function startExample(workspace, hermes, name, answer) {
  cpSync(join(PACKAGE, "examples", name), workspace.folder, { recursive: true });
  const model = await startModel(({ messages }) => answer(messages[0].content, messages.at(-1)));
  const file = readFileSync(workspace.path("fleet.yaml"), "utf8");
  writeFileSync(workspace.path("fleet.yaml"), file.replace("http://127.0.0.1:11434/v1", model.url));
  const up = startUp(workspace, ["--url", hermes.url]);
  await up.applied();
  const [, words, question] = /hermes-console (ask .*) "(.*)"/.exec(file);
  return { up, model, ask: () => workspace.runOk([...words.split(" "), question]) };
}

test("the quorum example makes one model call for each agent", { tag: "@journey" }, async ({
  workspace,
  hermes,
}) => {
  const { model, ask } = await startExample(workspace, hermes, "quorum", (instructions, { content }) => ({
    content: instructions.startsWith("You chair")
      ? `${content.match(/"Approve"/g).length} in favour`
      : "Approve",
  }));
  expect([await ask(), model.posts().length]).toEqual(["3 in favour", 4]);
});

test("in the selector example, editing the lead's Anima changes whom it asks", async ({
  workspace,
  hermes,
}) => {
  const { up, ask } = await startExample(workspace, hermes, "selector", (instructions, { role, content }) => {
    if (role === "tool") return { content };
    const [, to] = /- Money.*: (\S+)/.exec(instructions) ?? [];
    return to ? { call: ["ask_agent", { to, text: "Charged twice" }] } : { content: "Looking into it" };
  });
  expect(await ask()).toBe("[billing.helpdesk.eth answered.]\n\nLooking into it");
  const anima = workspace.path("router.md");
  writeFileSync(anima, readFileSync(anima, "utf8").replace("refund: billing", "refund: tech"));
  await up.applied(2);
  expect(await ask()).toContain("[tech.helpdesk.eth answered.]");
});
