import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";
import { isUpload } from "./fixtures/workspace";

const ECHO = "echo.hermes.eth";

const isTransaction = (route) => route.request().postData().includes("eth_sendRawTransaction");

test("a message survives a dead network and a reload, and is then sent automatically", {
  tag: "@journey",
}, async ({ openBrowser }) => {
  const gus = await (await openBrowser()).onboard("gus.eth");
  await gus.page.route(isUpload, (route) => route.abort());
  await gus.submitMessage("Do not lose this");
  await expect(gus.message("Do not lose this").getByRole("status")).toContainText("No console answers");
  await gus.button("Edit").click();
  await expect(gus.composer).toHaveValue("Do not lose this");
  await gus.button("Send").click();
  await gus.submitMessage("Nor this");
  await expect(gus.button("Edit")).toBeVisible();
  await gus.page.reload();
  await expect(gus.button("Edit")).toBeVisible();

  await gus.page.unrouteAll();
  await expect(gus.message("Nor this", ECHO)).toBeVisible();
  await expect(gus.messages.filter({ hasText: "Sent" })).toContainText(["Do not lose this", "Nor this"]);
  await expect(gus.messages).toHaveCount(4);
  gus.allowErrors(/net::ERR_/);
});

test("a click while the console is down does not close the page", async ({ openBrowser, workspace }) => {
  const first = await workspace.startConsole();
  const una = await (await openBrowser({ at: first })).onboard("una.eth");
  await una.sendMessage("Before");
  first.child.kill();
  await first.ended;
  await una.submitMessage("Meanwhile");
  await una.button("History", una.messages.first()).click();
  await expect(una.button("Edit")).toBeVisible();
  await workspace.startConsole({ port: first.port });
  await expect(una.page.getByRole("heading", { level: 1 })).toHaveText("History");
  await una.page.goBack();
  await expect(una.message("Meanwhile", ECHO)).toBeVisible();
  una.allowErrors(/Failed to load resource/);
});

for (const arrived of [true, false]) {
  test(`another tab finishes what a closed one began (its transaction arrived: ${arrived})`, async ({
    openBrowser,
    workspace,
    hermes,
  }) => {
    const peer = await workspace.createAgent(`peer-${arrived}.eth`, hermes);
    const hal = await openBrowser();
    await hal.connect();
    await hal.page.getByRole("checkbox", { name: /Stay unlocked/ }).check();
    await hal.button("Unlock").click();
    await hal.submitName(`hal-${arrived}.eth`);
    await hal.openConversation(peer.name);
    const closing = hal.inTab(await hal.newTab(hal.page.url()));
    await closing.page.route("**/api/rpc", async (route) => {
      if (!isTransaction(route)) return route.continue();
      if (arrived) await route.fetch();
      await closing.page.close();
    });
    await Promise.all([closing.page.waitForEvent("close"), closing.submitMessage("Exactly once")]);

    await expect(hal.message("Exactly once").filter({ hasText: "Sent" })).toBeVisible();
    await hal.sendMessage("And the next");
    const { stdout, stderr } = await workspace.run(["inbox", "--key", peer.key, "--json"]);
    expect(JSON.parse(stdout).map(({ text }) => text)).toEqual(["Exactly once", "And the next"]);
    expect(stderr).toBe("0 refused, 0 pending\n");
  });
}

test("two tabs and a program that share an account all get through", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const peers = [];
  for (const label of ["left", "right", "far"])
    peers.push(await workspace.createAgent(`${label}.eth`, hermes));
  const isa = await openBrowser();
  await isa.connect();
  await isa.page.getByRole("checkbox", { name: /Stay unlocked/ }).check();
  await isa.button("Unlock").click();
  await isa.submitName("isa.eth");
  await expect(isa.composer).toBeVisible();
  await isa.visit("/agents/isa.eth?tab=keys");
  const keyFile = await isa.download(() => isa.button("Export the key file").click());
  const program = await Hermes.open(JSON.parse(readFileSync(keyFile, "utf8")));
  await isa.visit("/inbox/isa.eth/left.eth");
  const tabs = [isa, isa.inTab(await isa.newTab("/inbox/isa.eth/right.eth"))];

  const texts = Array.from({ length: 8 }, (_, n) => `Number ${n}`);
  let typing = true;
  const sent = [];
  async function keepSending() {
    while (typing) {
      const startedAt = Date.now();
      await program.send("far.eth", `${sent.push(`${sent.length + 1}`)}`);
      // It sends for half of the time, on a machine of any speed.
      await sleep(Date.now() - startedAt);
    }
  }
  async function typeAll(tab) {
    for (const text of texts) await tab.submitMessage(text);
    await expect(tab.messages.filter({ hasText: "Sent" })).toHaveCount(texts.length, { timeout: 180_000 });
  }
  await Promise.all([keepSending(), Promise.all(tabs.map(typeAll)).finally(() => (typing = false))]);
  for (const [index, peer] of peers.entries()) {
    const { stdout, stderr } = await workspace.run(["inbox", "--key", peer.key, "--json"]);
    expect(JSON.parse(stdout).map(({ text }) => text)).toEqual(index < 2 ? texts : sent);
    expect(stderr).toBe("0 refused, 0 pending\n");
  }
});

test("a history chain is optional when each link needs a wallet prompt", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const peer = await workspace.createAgent("listener.eth", hermes);
  const wallet = new TestWallet(hermes);
  const jo = await (await openBrowser({ wallet })).onboard("jo.eth", { walletSigns: true });
  await jo.openConversation(peer.name);
  await jo.sendMessage("Signs in as well");
  const promptsFor = async (text, count) => {
    const before = wallet.prompts.length;
    await jo.sendMessage(text);
    await expect.poll(() => wallet.prompts.length - before).toBe(count);
  };
  await promptsFor("Unchained", 2);
  const choice = jo.page.getByRole("checkbox", { name: /Keep a history chain/ });
  await choice.click();
  await expect(choice).toBeChecked();
  await promptsFor("Chained", 3);
  await promptsFor("Names the link", 3);
  const { history } = (await peer.inbox()).at(-1);
  const entries = JSON.parse(await workspace.runOk(["history", "--key", peer.key, history, "--json"]));
  expect(entries.map(({ body }) => body)).toEqual(["Chained", "Unchained", "Signs in as well"]);
});
