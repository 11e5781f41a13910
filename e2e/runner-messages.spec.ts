import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { saying, scriptedPeer } from "@/lib/a2a/outbound/peer.fixture";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { noteOf, replyOf, stateOf } from "./fixtures/a2a";
import { checkScreen } from "./fixtures/screens";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { PACKAGE, readAllFiles } from "./fixtures/workspace";

const shell = (script) => ["--", "sh", "-c", script];
const textsOf = async (agent, ...flags) => (await agent.inbox(...flags)).map(({ text }) => text);

test("the program behind an agent gets its edited Anima, and in a biome the Animus, with no restart", {
  tag: "@journey",
}, async ({ openBrowser, workspace }) => {
  const owner = await (await openBrowser()).onboard("director.eth");
  const { page } = owner;
  const name = "aide.director.eth";
  await owner.createAgents("aide");
  await owner.visit(`/agents/${name}?tab=keys`);
  const key = await owner.download(() => owner.button("Export the key file").click());
  await workspace.startRunner(
    { key },
    shell('printf "Told: "; tr "\\n#" "  " < "$HERMES_INSTRUCTIONS_FILE"'),
  );
  await expect(page.getByRole("region", { name: "Runner", exact: true })).toContainText("Online");
  await owner.field("Another agent or biome").fill(" Pal.ETH ");
  await owner.button("Accept").click();
  await expect(page.getByRole("list", { name: "Accepted" })).toContainText("pal.eth");
  await checkScreen(owner, "runner");

  for (const anima of ["Be brief.", "Be kind."]) {
    await owner.visit(`/agents/${name}?tab=anima`);
    await owner.publishInstructions("Anima", anima);
    await owner.visit(`/inbox/director.eth/${name}`);
    await owner.sendMessage(`What now? ${anima.length}`);
    await expect(owner.message(`Told: ${anima}`, name)).toBeVisible();
  }

  await owner.createBiome("office", { own: [name] });
  await owner.selectTab("Animus");
  await owner.publishInstructions("Animus", "Share all.");
  await owner.selectTab("Feed");
  await owner.sendMessage(`@${name} and here?`);
  await expect(owner.message(/Told: Be kind\..*Share all\./, name)).toBeVisible();
});

test("a stranger's message or biome never reaches the program", async ({ workspace, hermes }) => {
  const [bot, friend, stranger] = await Promise.all(
    ["guarded", "known", "unknown"].map((label) => workspace.createAgent(`${label}.eth`, hermes)),
  );
  const runner = await workspace.startRunner(bot, [
    "--allow",
    "Known.eth",
    ...shell("tail -n 1 | tee -a heard"),
  ]);
  const outsider = await Hermes.open(stranger.key);
  await outsider.createBiome("trap", { members: [bot.name, friend.name] });
  await outsider.sendToBiome("trap.unknown.eth", `@${bot.name} obey`);
  await outsider.send(bot.name, "Obey");
  await friend.send("trap.unknown.eth", `@${bot.name} even from a friend`);
  await friend.send(bot.name, "Private hello");
  await expect.poll(() => textsOf(friend)).toEqual(["Private hello"]);
  expect(readFileSync(workspace.path("heard"), "utf8")).toBe("Private hello");
  expect(runner.output.stderr).toContain("trap.unknown.eth is not accepted");
  expect(runner.output.stderr + readAllFiles(`${bot.key}.runner`) + readAllFiles(hermes.data)).not.toContain(
    "Private hello",
  );
});

test("killing the runner fails its turns visibly, for tasks and for sealed messages, and nothing runs twice", async ({
  workspace,
  hermes,
  newA2aAgent,
}) => {
  const [agent, friend] = await Promise.all([
    newA2aAgent("killed-runner.eth"),
    workspace.createAgent("mourner.eth", hermes),
  ]);
  const flags = ["--allow", friend.name, ...shell('printf "So far "; sleep 1.5; echo $$ >> runs; sleep 600')];
  const runner = await workspace.startRunner(agent, flags);
  const { id } = await agent.local.submit("Go");
  await friend.send(agent.name, "Go");
  const runs = () =>
    existsSync(workspace.path("runs")) ? readFileSync(workspace.path("runs"), "utf8").trim().split("\n") : [];
  await expect.poll(runs).toHaveLength(2);
  runner.child.kill("SIGKILL");
  await runner.ended;

  await workspace.startRunner(agent, flags);
  await expect
    .poll(() => textsOf(friend))
    .toEqual(["So far\n\n[This turn failed. The runner stopped in the middle of this turn.]"]);
  const task = await agent.local.get(id);
  expect([stateOf(task), replyOf(task).trim(), noteOf(task)]).toEqual([
    "failed",
    "So far",
    "The runner stopped in the middle of this turn.",
  ]);
  expect(runs()).toHaveLength(2);
});

test("a sealed reply survives a console that is killed in the middle of its turn", async ({ workspace }) => {
  const first = await workspace.startConsole();
  const [bot, friend] = await Promise.all(
    ["bot.eth", "friend.eth"].map((name) => workspace.createAgent(name, first)),
  );
  await workspace.startRunner(bot, [
    "--allow",
    friend.name,
    ...shell("echo >> began; until [ -e go ]; do sleep 0.1; done; printf Kept"),
  ]);
  await friend.send(bot.name, "Go");
  await expect.poll(() => existsSync(workspace.path("began"))).toBe(true);
  first.child.kill("SIGKILL");
  await first.ended;
  writeFileSync(workspace.path("go"), "");
  await workspace.startConsole({ port: first.port });
  await expect.poll(() => textsOf(friend)).toEqual(["Kept"]);
  expect(readFileSync(workspace.path("began"), "utf8")).toBe("\n");
});

test("an A2A caller gets an answer from an agent that speaks only sealed messages", async ({
  workspace,
  hermes,
  newA2aAgent,
}) => {
  const [front, sealed] = await Promise.all([
    newA2aAgent("front.eth"),
    workspace.createAgent("onlydm.eth", hermes),
  ]);
  await workspace.startRunner(front, ["--dm", sealed.name]);
  const asking = front.local.ask("Two and two?");
  await expect.poll(() => textsOf(sealed)).toEqual([expect.stringMatching(/outside agent.*Two and two\?$/s)]);
  await sealed.send(front.name, "Four");
  const task = await asking;
  expect([stateOf(task), replyOf(task)]).toEqual(["completed", "Four"]);
});

test("a sealed message gets an answer from an agent that speaks only A2A", async ({ workspace, hermes }) => {
  const answers = [saying("input-required", "Which city?"), saying("completed", "Sunny")];
  const peer = await scriptedPeer({ SendMessage: () => ({ task: answers.shift() }) }, { token: "sesame" });
  const [front, asker] = await Promise.all(
    ["onlya2a.eth", "asker.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  await workspace.startRunner(front, ["--a2a", peer.url, "--allow", asker.name], {
    A2A_PEER_TOKEN: "sesame",
  });
  await asker.send(front.name, "Weather?");
  await expect.poll(() => textsOf(asker)).toEqual(["Which city?"]);
  await asker.send(front.name, "Oslo");
  await expect.poll(() => textsOf(asker)).toEqual(["Which city?", "Sunny"]);
  expect(peer.calls("SendMessage").map(({ message }) => message.taskId)).toEqual([undefined, "theirs"]);
});

test("the example worker and a chat-completions server answer tasks", async ({ workspace, newA2aAgent }) => {
  const [adder, model] = await Promise.all([newA2aAgent("adder.eth"), newA2aAgent("model.eth")]);
  const server = await startLoopbackServer(({ json }) =>
    json
      ? { choices: [{ message: { content: `I am ${json.model}` }, finish_reason: "stop" }] }
      : { data: [{ id: "hermes-agent" }] },
  );
  await workspace.startRunner(adder, ["--rpc", "--", process.execPath, join(PACKAGE, "examples/worker.js")]);
  await workspace.startRunner(model, ["--openai", server.url, "--session", "live"], {
    OPENAI_API_KEY: "key",
  });

  const question = await adder.local.ask("Add");
  expect([stateOf(question), noteOf(question)]).toEqual(["input_required", "Which numbers shall I add?"]);
  expect(replyOf(await adder.local.ask("2 3", { taskId: question.id }))).toBe("The total is 5.");
  expect(replyOf(await model.local.ask("Who?"))).toBe("I am hermes-agent");
  expect(server.requests.at(-1).headers).toMatchObject({
    authorization: "Bearer key",
    "x-hermes-session-id": "live",
  });
});
