import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isUpload, PACKAGE } from "./fixtures/console";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

const { Hermes } = await import(join(PACKAGE, "dist/sdk.js"));

const ECHO = "echo.hermes.eth";

const isTransaction = (route) => route.request().postData().includes("eth_sendRawTransaction");

function forgiveNetworkErrors(person) {
  person.problems = person.problems.filter((problem) => !/net::ERR_/.test(problem));
}

test("a message waits out a dead network and a reload, and then goes by itself", { tag: "@journey" }, async ({
  visit,
}) => {
  const gus = await (await visit()).arrive("gus.eth");
  await gus.page.route(isUpload, (route) => route.abort());
  await gus.type("Do not lose this");
  await expect(gus.message("Do not lose this").getByRole("status")).toContainText("No console answers");
  await gus.button("Edit").click();
  await expect(gus.composer).toHaveValue("Do not lose this");
  await gus.button("Send").click();
  await gus.type("Nor this");
  await expect(gus.button("Edit")).toBeVisible();
  await gus.page.reload();
  await expect(gus.button("Edit")).toBeVisible();

  await gus.page.unrouteAll();
  await expect(gus.message("Nor this", ECHO)).toBeVisible();
  await expect(gus.messages.filter({ hasText: "Sent" })).toContainText(["Do not lose this", "Nor this"]);
  await expect(gus.messages).toHaveCount(4);
  forgiveNetworkErrors(gus);
});

test("a click while the console is down does not close the page", async ({ visit, workspace }) => {
  const first = await workspace.startConsole();
  const una = await (await visit({ at: first })).arrive("una.eth");
  await una.say("Before");
  first.child.kill();
  await first.ended;
  await una.type("Meanwhile");
  await una.button("History", una.messages.first()).click();
  await expect(una.button("Edit")).toBeVisible();
  await workspace.startConsole({ port: first.port });
  await expect(una.page.getByRole("heading", { level: 1 })).toHaveText("History");
  await una.page.goBack();
  await expect(una.message("Meanwhile", ECHO)).toBeVisible();
  una.problems = una.problems.filter((problem) => !problem.includes("Failed to load resource"));
});

for (const arrived of [true, false]) {
  test(`another tab finishes what a closed one began (its transaction arrived: ${arrived})`, async ({
    visit,
    workspace,
    hermes,
  }) => {
    const peer = await workspace.agent(`peer-${arrived}.eth`, hermes);
    const hal = await visit();
    await hal.connect();
    await hal.page.getByRole("checkbox", { name: /Stay unlocked/ }).check();
    await hal.button("Unlock").click();
    await hal.submitName(`hal-${arrived}.eth`);
    await hal.writeTo(peer.name);
    const closing = hal.inTab(await hal.newTab(hal.page.url()));
    await closing.page.route("**/api/rpc", async (route) => {
      if (!isTransaction(route)) return route.continue();
      if (arrived) await route.fetch();
      await closing.page.close();
    });
    await Promise.all([closing.page.waitForEvent("close"), closing.type("Exactly once")]);

    await expect(hal.message("Exactly once").filter({ hasText: "Sent" })).toBeVisible();
    await hal.say("And the next");
    const { stdout, stderr } = await workspace.run(["inbox", "--key", peer.key, "--json"]);
    expect(JSON.parse(stdout).map(({ text }) => text)).toEqual(["Exactly once", "And the next"]);
    expect(stderr).toBe("0 refused, 0 pending\n");
  });
}

test("two tabs and a program that share an account all get through", async ({ visit, workspace, hermes }) => {
  const peers = [];
  for (const label of ["left", "right", "far"]) peers.push(await workspace.agent(`${label}.eth`, hermes));
  const isa = await visit();
  await isa.connect();
  await isa.page.getByRole("checkbox", { name: /Stay unlocked/ }).check();
  await isa.button("Unlock").click();
  await isa.submitName("isa.eth");
  await expect(isa.composer).toBeVisible();
  await isa.page.goto("/agents/isa.eth?tab=keys");
  const keyFile = await isa.download(() => isa.button("Export the key file").click());
  const program = await Hermes.open(JSON.parse(readFileSync(keyFile, "utf8")));
  await isa.page.goto("/inbox/isa.eth/left.eth");
  const tabs = [isa, isa.inTab(await isa.newTab("/inbox/isa.eth/right.eth"))];

  const texts = Array.from({ length: 8 }, (_, n) => `Number ${n}`);
  let typing = true;
  const sent = [];
  async function keepSending() {
    while (typing) await program.send("far.eth", `${sent.push(`${sent.length + 1}`)}`);
  }
  async function typeAll(tab) {
    for (const text of texts) await tab.type(text);
    await expect(tab.messages.filter({ hasText: "Sent" })).toHaveCount(texts.length, { timeout: 60_000 });
  }
  await Promise.all([keepSending(), Promise.all(tabs.map(typeAll)).finally(() => (typing = false))]);
  for (const [index, peer] of peers.entries()) {
    const { stdout, stderr } = await workspace.run(["inbox", "--key", peer.key, "--json"]);
    expect(JSON.parse(stdout).map(({ text }) => text)).toEqual(index < 2 ? texts : sent);
    expect(stderr).toBe("0 refused, 0 pending\n");
  }
});

test("where each link costs a prompt, a history chain is a choice", async ({ visit, workspace, hermes }) => {
  const peer = await workspace.agent("listener.eth", hermes);
  const wallet = new TestWallet(hermes);
  const jo = await (await visit({ wallet })).arrive("jo.eth", { walletSigns: true });
  await jo.writeTo(peer.name);
  await jo.say("Signs in as well");
  const promptsFor = async (text, count) => {
    const before = wallet.prompts.length;
    await jo.say(text);
    await expect.poll(() => wallet.prompts.length - before).toBe(count);
  };
  await promptsFor("Unchained", 2);
  const choice = jo.page.getByRole("checkbox", { name: /Keep a history chain/ });
  await choice.click();
  await expect(choice).toBeChecked();
  await promptsFor("Chained", 3);
  await promptsFor("Names the link", 3);
  const { history } = (await peer.inbox()).at(-1);
  const entries = JSON.parse(await workspace.ok(["history", "--key", peer.key, history, "--json"]));
  expect(entries.map(({ body }) => body)).toEqual(["Chained", "Unchained", "Signs in as well"]);
});
