// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how a fleet file names a variable
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { connectToConsole } from "@/lib/client/chain/connection";
import { readBalance } from "@/lib/client/records/gas";
import { readHeadNumber } from "@/lib/network/network";
import { callingOnce, startModel } from "@/lib/runner/backends/chat/model.fixture";
import { Caller, replyOf, stateOf } from "./fixtures/a2a";
import { startUp, writeFleet } from "./fixtures/fleet";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { ROOT, readAllFiles } from "./fixtures/workspace";

const BACKENDS = join(ROOT, "lib/runner/backends");
const callerOf = ({ url }, name) => new Caller(`${url}/api/a2a/${name}`);
const openAgent = (workspace, name) => Hermes.open(workspace.path(`.hermes/${name}.key.json`));
const headOf = async ({ url }) => readHeadNumber((await connectToConsole(url)).network);

async function expectMessage(agent, text) {
  const received = [];
  const fetchAll = async () =>
    received.push(...(await agent.fetchInbox()).map((each) => each.text)) && received;
  await expect.poll(fetchAll).toContainEqual(text);
}

test("the file that init writes runs as it is", { tag: "@journey" }, async ({ workspace, hermes }) => {
  await workspace.runOk(["init", "--url", hermes.url]);
  expect((await workspace.run(["init"])).stderr).toContain("never overwritten");
  const [, name] = /^Create (\S+)$/m.exec(await workspace.runOk(["up", "--plan"]));
  expect(existsSync(workspace.path(".hermes"))).toBe(false);
  expect(await startUp(workspace).applied()).toBe("Ready: 1 agent");
  expect(replyOf(await callerOf(hermes, name).ask("Hello"))).toContain("HELLO");
  expect(readFileSync(workspace.path(".hermes/.gitignore"), "utf8")).toBe("*\n");
  expect((await workspace.run(["up"])).stderr).toContain('Another "up" is using');
  expect((await (await fetch(`${hermes.url}/fleet.schema.json`)).json()).properties).toHaveProperty("agents");
});

test("one process runs a model with tools, a coding agent and a script, and follows the file's edits", async ({
  workspace,
  hermes,
}) => {
  const model = await startModel(callingOnce("add", { a: 40, b: 2 }));
  const [old] = await Promise.all(
    ["veteran.eth", "occupied.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const tools = { command: [process.execPath, join(BACKENDS, "chat/mcp-server.fixture.js")] };
  const fleet = {
    console: hermes.url,
    backends: {
      model: { openai: model.url, model: "m", apiKey: "${MODEL_KEY}", mcp: { tools } },
      coder: { acp: [process.execPath, join(BACKENDS, "acp/agent.fixture.js")] },
      recite: { command: ["sh", "-c", 'cat "$HERMES_INSTRUCTIONS_FILE"'] },
      stuck: { command: ["sleep", "600"] },
    },
    agents: {
      "chief.eth": { backend: "model", description: "Plans the work" },
      "coder.chief.eth": { backend: "coder" },
      "veteran.eth": { backend: "recite", key: old.key, anima: "anima.md" },
      "stuck.eth": { backend: "stuck" },
      "occupied.eth": { backend: "recite" },
    },
    biomes: { "crew.chief.eth": { owner: "chief.eth", goal: "Ship", members: ["veteran.eth", "stuck.eth"] } },
  };
  writeFileSync(workspace.path(".env"), "MODEL_KEY=sk-only-on-this-machine");
  writeFileSync(workspace.path("anima.md"), "First");
  writeFleet(workspace, fleet);
  const up = startUp(workspace);
  expect(await up.applied()).toBe("Ready: 4 agents");
  expect(up.output.stderr).toContain("occupied.eth: The name is taken");

  const ask = async (name, text = "Hi") => replyOf(await callerOf(hermes, name).ask(text));
  await Promise.all([1, 2, 3, 4, 5].map(() => callerOf(hermes, "stuck.eth").submit("Hang")));
  expect(await ask("chief.eth")).toContain("It said: 42");
  const asking = ask("coder.chief.eth", "tool");
  const activity = (...words) =>
    workspace.runOk(["activity", ...words, "--key", ".hermes/coder.chief.eth.key.json"]);
  const findPaused = async () => JSON.parse(await activity("--json")).find(({ approval }) => approval);
  await expect.poll(findPaused).toBeDefined();
  await activity("deny", (await findPaused()).id);
  expect(await asking).toContain("I got reject_once.");
  const [chief, veteran] = await Promise.all([openAgent(workspace, "chief.eth"), Hermes.open(old.key)]);
  await veteran.sendToBiome("crew.chief.eth", "@chief.eth what is the sum?");
  await expect
    .poll(async () => (await veteran.fetchBiomeInbox("crew.chief.eth")).at(-1)?.text ?? "")
    .toContain("42");
  expect(readAllFiles(hermes.data)).not.toContain("sk-only-on-this-machine");

  await test.step("an edit takes effect, and a broken one changes nothing", async () => {
    writeFileSync(workspace.path("anima.md"), "Second");
    await up.applied(2);
    expect(await ask("veteran.eth")).toBe("Second");
    writeFileSync(workspace.path("fleet.yaml"), "agents:\n  chief.eth:\n    bakend: model\n");
    await up.says('fleet.yaml, line 3: "bakend" is not a key that goes here. Did you mean "backend"?');
    expect(await ask("veteran.eth")).toBe("Second");
  });

  await test.step("what changed elsewhere too is shown and left alone, and the rest is applied", async () => {
    await veteran.setAnima("From the dashboard");
    await chief.updateBiome("crew.chief.eth", { add: ["occupied.eth"] });
    writeFileSync(workspace.path("anima.md"), "Third");
    fleet.agents["coder.chief.eth"].backend = "recite";
    fleet.agents["coder.chief.eth"].anima = "anima.md";
    fleet.biomes["crew.chief.eth"].members = ["veteran.eth"];
    writeFleet(workspace, fleet);
    await up.applied(3);
    expect(up.output.stderr).toContain("In the file:\n  Third\nPublished:\n  From the dashboard");
    expect([await ask("veteran.eth"), await ask("coder.chief.eth")]).toEqual(["From the dashboard", "Third"]);
    expect((await chief.getBiome("crew.chief.eth")).members).toEqual([
      "chief.eth",
      "veteran.eth",
      "occupied.eth",
    ]);
  });
  expect((await up.kill("SIGTERM")).code).toBe(0);
});

test("kills while a file is applied lose nothing, and after kills of both, all that waits is answered once", async ({
  workspace,
}) => {
  let hermes = await workspace.startConsole();
  const [ops, labels] = [await workspace.createAgent("ops.eth", hermes), [..."abcdefghi"]];
  const names = [
    "root.eth",
    ...labels.map((label, index) => (index % 2 ? `${label}.root.eth` : `${label}.eth`)),
  ];
  writeFileSync(workspace.path("text.md"), "Be brief.");
  const biome = (owner) => ({ owner, goal: "Work", animus: "text.md", members: names });
  writeFleet(workspace, {
    console: hermes.url,
    backends: { log: { command: ["sh", "-c", "tail -n 1 | tee -a ran; echo >> ran"] } },
    agents: Object.fromEntries(
      names.map((name) => [name, { backend: "log", anima: "text.md", allow: [ops.name] }]),
    ),
    biomes: { "one.root.eth": biome("root.eth"), "two.eth": biome("a.eth") },
  });

  // Each run is killed a random time after it begins a random one of its changes.
  for (const [changes, ms] of fc.sample(fc.tuple(fc.nat(4), fc.nat(400)), { seed: 1, numRuns: 6 })) {
    const up = startUp(workspace);
    await expect
      .poll(() => up.output.stderr.split("…").length - 1, { intervals: [20] })
      .toBeGreaterThan(changes);
    await sleep(ms);
    await up.kill();
  }
  let up = startUp(workspace);
  expect(await up.applied()).toBe("Ready: 10 agents");
  const { network } = await connectToConsole(hermes.url);
  for (const name of names) {
    const agent = await openAgent(workspace, name);
    const { address } = JSON.parse(readFileSync(workspace.path(`.hermes/${name}.key.json`), "utf8"));
    expect([
      await agent.getAnima(),
      await agent.getAnimus("one.root.eth"),
      await agent.getAnimus("two.eth"),
    ]).toEqual(Array(3).fill("Be brief."));
    expect(await readBalance(network, address)).toBeGreaterThan(0n);
  }
  const head = await headOf(hermes);
  await up.kill();
  up = startUp(workspace);
  await up.applied();
  expect(await headOf(hermes)).toBe(head);

  const [sender, sent] = [await Hermes.open(ops.key), []];
  for (const consoleFirst of [true, false]) {
    await up.kill();
    const [name, text] = [names[sent.length], `Round ${sent.length}`];
    await sender.send(name, `${text} message`);
    const { id } = await callerOf(hermes, name).submit(`${text} task`);
    sent.push(`${text} message`, `${text} task`);
    hermes.child.kill("SIGKILL");
    await hermes.ended;
    if (!consoleFirst) {
      up = startUp(workspace);
      await up.says("Waiting for the console");
    }
    hermes = await workspace.startConsole({ port: hermes.port });
    if (consoleFirst) up = startUp(workspace);
    await expect.poll(async () => stateOf(await callerOf(hermes, name).get(id))).toBe("completed");
    await expectMessage(sender, `${text} message`);
  }
  expect(readFileSync(workspace.path("ran"), "utf8").split("\n").filter(Boolean).sort()).toEqual(sent.sort());
  expect(await ops.inbox()).toHaveLength(2);
});
