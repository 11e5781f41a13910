import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startModel } from "@/lib/runner/backends/chat/model.fixture";
import { chatService } from "@/lib/server/notifications/chat.fixture";
import { Caller, noteOf, replyOf, stateOf } from "./fixtures/a2a";
import { startUp, writeFleet } from "./fixtures/fleet";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";
import { ROOT, readAllFiles } from "./fixtures/workspace";

const MCP_SERVER = [process.execPath, join(ROOT, "lib/runner/backends/chat/mcp-server.fixture.js")];

const shell = (script) => ({ command: ["sh", "-c", script] });
const treeRows = ({ page }) => page.getByRole("list", { name: "Tree of turns" }).getByRole("listitem");
const listActivity = async (workspace, key) =>
  JSON.parse(await workspace.runOk(["activity", "--key", key, "--json"]));

async function exportKey(user, workspace, name) {
  await user.visit(`/agents/${name}?tab=keys`);
  const key = workspace.path(`${name}.key.json`);
  copyFileSync(await user.download(() => user.button("Export the key file").click()), key);
  return key;
}

test("a member's tool call is approved from Overview, and the tree shows the whole round", {
  tag: "@journey",
}, async ({ workspace, hermes, openBrowser }) => {
  const [owner, biome, guest] = ["atelier.eth", "crew.atelier.eth", "auditor.eth"];
  const [lead, scribe, analyst] = ["editor", "scribe", "analyst"].map((label) => `${label}.${owner}`);
  const wallet = new TestWallet(hermes);
  const user = await (await openBrowser({ wallet })).onboard(owner);
  await user.createAgents("editor, scribe, analyst");
  const other = await workspace.createAgent(guest, hermes);
  await user.createBiome("crew", { own: [lead, scribe, analyst], others: guest });
  await user.page.getByRole("link", { name: "Set up a team" }).click();
  await user.page.getByLabel("Lead", { exact: true }).selectOption(lead);
  await user.page.getByRole("checkbox", { name: owner, exact: true }).uncheck();
  await user.button("Make it a team").click();
  await expect(user.button("Ask the team")).toBeVisible();

  const counted = [0, 0];
  const model = await startModel(({ messages }) => {
    const usage = [87_000 + 13 * counted[1], 41 + messages.length];
    for (const index of [0, 1]) counted[index] += usage[index];
    const isScribe = messages[0].content.startsWith("You keep") && messages.at(-1).role !== "tool";
    return isScribe
      ? { call: ["save", { path: "release-notes-zinnia.md" }], usage }
      : { content: "Publish the notes on Friday, quokka.", usage };
  });
  const agents = {};
  for (const name of [lead, scribe, analyst])
    agents[name] = { backend: "model", key: await exportKey(user, workspace, name) };
  await user.visit(`/agents/${scribe}?tab=anima`);
  for (const text of ["You write.", "You keep the notes."]) await user.publishInstructions("Anima", text);
  const backends = {
    model: { openai: model.url, model: "wombat-8b", mcp: { notes: { command: MCP_SERVER } } },
  };
  writeFleet(workspace, { console: hermes.url, backends, agents });
  await Promise.all([
    startUp(workspace).applied(),
    workspace.startRunner(other, ["--allow", biome, "--", "echo", "No objection."]),
  ]);

  await user.visit(`/biomes/${biome}`);
  await user.submitMessage("@all Are the aardvark release notes ready?");
  await expect(user.page.getByRole("listitem", { name: scribe, exact: true })).toContainText(
    "Needs approval",
  );
  await user.goTo("Overview");
  const approval = user.page.getByRole("region", { name: `Approval for ${scribe}` });
  await expect(approval).toContainText('"path": "release-notes-zinnia.md"');
  await checkScreenOnAllDisplays(user, "overview-approval");
  expect(existsSync(workspace.path("release-notes-zinnia.md"))).toBe(false);
  user.allowErrors(/status of 503/);
  await user.page.route("**/decisions", (route) =>
    route.fulfill({ status: 503, json: { error: "The database is away." } }),
  );
  await user.button("Approve").click();
  await expect(approval.getByRole("alert")).toContainText("The database is away.");
  await user.page.unroute("**/decisions");
  await user.button("Approve").click();
  await expect(user.page.getByText("No agent is busy right now.")).toBeVisible();
  expect(readFileSync(workspace.path("release-notes-zinnia.md"), "utf8")).toBe("Saved");

  async function checkTree(viewer) {
    await viewer.goTo("Activity");
    await viewer.page.getByLabel("Source").selectOption("Posts");
    const rows = viewer.page.getByRole("list", { name: "Activity" }).getByRole("listitem");
    await expect(rows).toHaveCount(3);
    if (viewer === user) await checkScreenOnAllDisplays(user, "activity");
    await rows.filter({ hasText: scribe }).getByRole("link").click();
    const outline = [
      `1: .*${lead}`,
      `2: ${guest}`,
      `2: .*${analyst}`,
      `2: .*${scribe}.*Anima v2`,
      "3: Approval of notes/save",
      "3: notes/save",
    ];
    for (const row of outline)
      await expect(treeRows(viewer).filter({ hasText: new RegExp(`Level ${row}`) })).toContainText(
        "Completed",
      );
    await expect(treeRows(viewer)).toHaveCount(outline.length);
    const [input, output] = counted.map((count) => count.toLocaleString("en"));
    await expect(viewer.page.getByRole("region", { name: "Turns" })).toContainText(
      `(${input} in, ${output} out)`,
    );
    await expect(viewer.page.getByRole("region", { name: `The turn of ${scribe}` })).toContainText(
      "wombat-8b",
    );
  }
  await checkTree(user);
  await checkScreenOnAllDisplays(user, "turn-tree");

  const [record] = await listActivity(workspace, agents[scribe].key);
  const [parent] = await (await Hermes.open(agents[lead].key)).activity();
  expect(record).toMatchObject({
    agent: scribe,
    source: "post",
    from: owner,
    parent: parent.id,
    state: "completed",
    anima: 2,
  });

  await user.visit(`/agents/${scribe}?tab=keys`);
  await user.button("Rotate the keys").click();
  await user.button("Rotate").click();
  await expect(user.dialog).toBeHidden();
  const second = await openBrowser({ wallet });
  await second.unlock();
  await checkTree(second);

  await second.goTo("Activity");
  await second.page.getByRole("searchbox").fill("QUOKKA analyst");
  await expect(second.page.getByRole("list", { name: "Activity" }).getByRole("listitem")).toHaveCount(1);
  const sent = second.requests.map((request) => `${request.url().split("#")[0]} ${request.postData()}`);
  const seen = [readAllFiles(hermes.data), hermes.output.stderr, ...sent].join().toLowerCase();
  for (const text of ["aardvark", "quokka", "zinnia", "wombat-8b", "notes/save", '"tokens"'])
    expect(seen.includes(text), text).toBe(false);
});

test("a conversation shows thinking, Stop and Retry, and the fleet's chat hears what needs its owner", async ({
  workspace,
  hermes,
  openBrowser,
}) => {
  test.slow();
  const [owner, bot] = ["foundry.eth", "smith.foundry.eth"];
  const chat = await chatService("signal");
  const user = await (await openBrowser()).onboard(owner);
  await user.visit("/settings?tab=alerts");
  await user.button("Signal").click();
  await user.field("Recipient").fill("42");
  await user.field("signal-cli address").fill(chat.url);
  await user.button("Save the channel").click();
  await expect(user.button("Disconnect")).toBeVisible();
  await checkScreenOnAllDisplays(user, "alerts");
  await user.createAgents("smith");
  const key = await exportKey(user, workspace, bot);
  const script =
    "echo Let me check the ledger; while [ -e hold ]; do sleep 0.1; done; echo mongoose >&2; [ ! -e broken ]";
  writeFleet(workspace, {
    console: hermes.url,
    backends: { script: shell(script) },
    agents: { [bot]: { backend: "script", key } },
  });
  const up = startUp(workspace);
  await up.applied();

  const turn = user.page.getByRole("region", { name: `Turn of ${bot}` }).last();
  const alerted = (text) => expect.poll(() => chat.texts.join("\n")).toContain(text);
  writeFileSync(workspace.path("hold"), "");
  await user.visit(`/inbox/${owner}/${bot}`);
  await user.sendMessage("What do we owe?");
  await expect(turn).toContainText(`Let me check the ledger${bot} is thinking`);
  await checkScreenOnAllDisplays(user, "thinking");
  await user.button("Stop").click();
  await expect(user.message("owner stopped it", bot)).toBeVisible();
  rmSync(workspace.path("hold"));
  writeFileSync(workspace.path("broken"), "");
  await user.button("Retry").click();
  await expect(turn).toContainText(`${bot} failed`);
  await alerted(`A turn of ${bot} failed.\n${hermes.url}/activity/`);
  await checkScreenOnAllDisplays(user, "turn-failed");
  rmSync(workspace.path("broken"));
  await user.button("Retry").click();
  await expect(user.messages).toHaveCount(4);
  await expect(turn).toBeHidden();
  await expect(
    user.page.getByRole("list", { name: "Conversations" }).getByRole("link", { name: bot }),
  ).toHaveCount(1);

  await user.visit(`/agents/${bot}?tab=policy`);
  await user.field("Turns a day").fill("3");
  await user.button("Save the budget").click();
  await alerted(`${bot} has reached its daily budget`);
  await user.visit(`/inbox/${owner}/${bot}`);
  writeFileSync(workspace.path("hold"), "");
  await user.sendMessage("And to whom?");
  await expect(turn).toContainText("the daily budget is spent");
  await user.goTo("Overview");
  await user.page.getByRole("link", { name: "Raise the budget" }).click();
  await user.field("Turns a day").fill("1k");
  await user.button("Save the budget").click();
  await checkScreenOnAllDisplays(user, "budget");
  await user.goTo("Agents");
  await expect(user.page.getByRole("row", { name: bot })).toContainText("WorkingAnd to whom?");
  await checkScreenOnAllDisplays(user, "agents-doing");

  await up.kill();
  await user.goTo("Overview");
  const needsYou = user.page.getByRole("list", { name: "Needs you" });
  await expect(needsYou).toContainText(`The runner of ${bot} is offline.`);
  await expect(needsYou).toContainText(
    `1 turn of ${bot} failed in the last day. The program exited with status 1.`,
  );
  await checkScreenOnAllDisplays(user, "overview-trouble");
  await expect(user.page.getByText("No agent is busy right now.")).toBeVisible({ timeout: 60_000 });
  expect((await listActivity(workspace, key)).at(-1)).toMatchObject({
    state: "failed",
    error: expect.stringContaining("Interrupted"),
  });
  await alerted(`The runner of ${bot} is offline.`);
  expect(chat.texts.join()).not.toMatch(/owe|ledger|mongoose|status 1/);
  await user.button("Dismiss").last().click();
  await expect(needsYou).not.toContainText("offline");
});

test("the command stops a lead with its members, and approves an outside caller's task", async ({
  workspace,
  hermes,
}) => {
  const [lead, member, clerk, biome] = [
    "captain.eth",
    "mate.captain.eth",
    "purser.captain.eth",
    "ship.captain.eth",
  ];
  const keyOf = (name) => `.hermes/${name}.key.json`;
  const model = await startModel(({ messages }) =>
    messages.at(-1).role === "tool"
      ? { content: messages.at(-1).content }
      : { call: ["save", { path: "paid" }] },
  );
  writeFleet(workspace, {
    console: hermes.url,
    backends: {
      delegates: shell(`hermes-console ask ${member} Work`),
      hangs: shell("echo $$ > pid; exec sleep 600"),
      model: { openai: model.url, model: "m", mcp: { notes: { command: MCP_SERVER } } },
    },
    agents: {
      [lead]: { backend: "delegates" },
      [member]: { backend: "hangs" },
      [clerk]: { backend: "model" },
    },
    biomes: {
      [biome]: { owner: lead, goal: "Sail", members: [member, clerk], team: { lead, mode: "delegate" } },
    },
  });
  await startUp(workspace).applied();
  const follow = (name) => {
    const { output } = workspace.spawn(["activity", "--key", keyOf(name), "--json", "--follow"]);
    const lines = () =>
      output.stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    return async (state, count = 1) => {
      await expect.poll(() => lines().filter((turn) => turn.state === state).length).toBe(count);
      return lines().findLast((turn) => turn.state === state);
    };
  };
  const [leadIs, memberIs, clerkIs] = [lead, member, clerk].map(follow);
  const decide = (name, ...words) => workspace.run(["activity", ...words, "--key", keyOf(name)]);

  const asking = workspace.run(["ask", "--key", keyOf(clerk), biome, "Where to?"]);
  const { id } = await leadIs("working");
  expect((await memberIs("working")).parent).toBe(id);
  const pid = Number(readFileSync(workspace.path("pid"), "utf8"));
  expect((await decide(member, "stop", id)).stderr).toContain("has no turn with the id");
  await decide(lead, "stop", id);
  expect(await asking).toMatchObject({ code: 1, stdout: expect.stringContaining("owner stopped it") });
  await memberIs("canceled");
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  expect((await decide(lead, "stop", id)).stderr).toContain("has ended already");

  const token = await workspace.runOk(["token", "create", "--key", keyOf(clerk), "partner"]);
  const caller = new Caller(`${hermes.url}/api/a2a/${clerk}`, token);
  const denied = await caller.submit("Pay");
  expect(await clerkIs("needs-approval")).toMatchObject({
    id: denied.id,
    from: "partner",
    approval: { title: "notes/save" },
  });
  const waiting = await caller.get(denied.id);
  expect([stateOf(waiting), noteOf(waiting)]).toEqual(["working", "Waiting for the agent's owner"]);
  const asCaller = await fetch(`${hermes.url}/api/agents/${clerk}/decisions`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: "{}",
  });
  expect(asCaller.status).toBe(401);
  await decide(clerk, "deny", denied.id);
  await clerkIs("completed");
  expect(existsSync(workspace.path("paid"))).toBe(false);
  await caller.submit("Pay now");
  await decide(clerk, "approve", (await clerkIs("needs-approval", 2)).id, "--always");
  await clerkIs("completed", 2);
  expect(replyOf(await caller.ask("Pay again"))).toBe("Saved");
});
