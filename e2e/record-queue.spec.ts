import { readFileSync } from "node:fs";
import { createWalletClient, custom } from "viem";
import { generatePrivateKey, privateKeyToAccount, privateKeyToAddress } from "viem/accounts";
import { keyFileToIdentity } from "@/lib/client/identity/key-file";
import { publishRecords } from "@/lib/client/records/ens-writes";
import { Hermes } from "@/lib/sdk";
import { checkScreen, checkScreenOnAllDisplays, DISPLAYS } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";
import { holdNextPrompt, TestWallet } from "./fixtures/wallet";
import { readAllFiles } from "./fixtures/workspace";

const clientOf = ({ key, network }) =>
  createWalletClient({ account: privateKeyToAccount(key), transport: custom(network.client) });

async function lockAndUnlock(user) {
  await user.walletMenu("Lock");
  await user.button("Unlock").click();
}

test("a biome's writes are queued while a wallet prompt is open, and are shown on every screen", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const sdkWallet = new TestWallet(hermes);
  const client = clientOf(sdkWallet);
  const inboxContract = hermes.descriptor.contracts.inbox;
  const sdk = new Hermes({
    ensName: "turn.eth",
    inboxContract,
    publicClient: client,
    wallet: client,
    storage: hermes,
  });
  await sdk.register();
  const files = await sdk.createAgents(["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"]);
  const [first, second, newcomer] = await Promise.all(files.slice(0, 3).map((file) => Hermes.open(file)));
  const [a, b, c, ...rest] = files.map(({ ensName }) => ensName);
  const LAB = "lab.turns.eth";
  const owner = await (await openBrowser({ wallet })).onboard("turns.eth");
  const { page } = owner;
  await owner.createBiome("lab", { others: [a, b, ...rest].join() });
  async function stageRemoval(name) {
    await owner.selectTab("Members");
    await owner.button(`${name}, Member`).click();
    await owner.button(`Remove ${name}`).click();
  }

  await test.step("a graph of ten members fits a phone", async () => {
    await page.setViewportSize(DISPLAYS.phone.viewport);
    await expect(owner.graph.getByRole("button")).toHaveCount(10);
    expect(await owner.graph.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
    await checkScreen(owner, "graph-phone");
    await page.setViewportSize(DISPLAYS.light.viewport);
  });

  await test.step("dialogs and the description keep what was typed, and a biome's name is refused for an agent", async () => {
    const forms = [
      ["/biomes", "Create a biome", "Goal", "Half a biome"],
      ["/agents/turns.eth?tab=records", undefined, "Public description", "Half a description"],
      ["/agents", "Create agents", "Names", "lab: does research"],
    ];
    for (const [path, opener, field, text] of forms) {
      const open = () => opener && owner.button(opener).click();
      await owner.visit(path);
      await open();
      await owner.field(field).fill(text);
      await page.keyboard.press("Escape");
      await page.reload();
      await open();
      await expect(owner.field(field)).toHaveValue(text);
    }
    await owner.button("Create 1 agent").click();
    await expect(owner.dialog.getByRole("alert")).toHaveText(
      `${LAB} is already a biome. Choose another name.`,
    );
    await owner.visit(`/biomes/${LAB}`);
  });

  await test.step("staged members and the charter outlast a reload", async () => {
    await stageRemoval(a);
    await owner.stageMember(c);
    await owner.selectTab("Charter");
    await owner.field("Goal").fill("Half a goal");
    await owner.selectTab("Members");
    await page.reload();
    await expect(owner.staged).toContainText(`${a} will leave`);
    await owner.selectTab("Charter");
    await expect(owner.field("Goal")).toHaveValue("Half a goal");
    await owner.selectTab("Members");
  });

  await test.step("an Animus and a post that are begun during a removal wait for its key", async () => {
    const prompt = holdNextPrompt(wallet);
    wallet.prompts = [];
    await owner.button("Apply").dblclick();
    await prompt.opened;
    await owner.selectTab("Animus");
    await owner.field("Animus text").fill("Not for the leaver");
    await owner.button("Publish").click();
    await expect(page.getByText("This waits for an earlier change")).toBeVisible();
    await owner.selectTab("Feed");
    await owner.submitMessage("Nor is this");
    await expect(page.getByText("A member is being removed")).toBeVisible();
    await checkScreenOnAllDisplays(owner, "tray");
    prompt.release();
    await expect(owner.tray).toBeHidden();
    await expect(owner.message("Nor is this")).toContainText("Sent");
    expect(wallet.prompts).toEqual(["transaction", "transaction"]);
    expect(await newcomer.getAnimus(LAB)).toBe("Not for the leaver");
    await expect(first.getAnimus(LAB)).rejects.toThrow("a key that this agent lacks");
    expect(await first.fetchBiomeInbox(LAB)).toEqual([]);
    await owner.selectTab("Animus");
    await expect(page.getByText("Published", { exact: true })).toBeVisible();
  });

  await test.step("a removal that is begun during an edit keeps it, and its failure shows on another tab", async () => {
    const editing = holdNextPrompt(wallet);
    await owner.field("Animus text").fill("An edit that stays");
    await owner.button("Publish").click();
    await editing.opened;
    await stageRemoval(b);
    await owner.button("Apply").click();
    await owner.selectTab("Feed");
    await expect(owner.tray.getByRole("listitem")).toHaveCount(2);
    const removing = holdNextPrompt(wallet);
    editing.release();
    await removing.opened;
    removing.fail({ code: -32603, message: "The wallet is out of order." });
    await expect(owner.tray.getByRole("alert")).toContainText("out of order");
    wallet.prompts = [];
    await page.reload();
    await expect(owner.tray).toContainText(`Remove ${b} from ${LAB}`);
    await owner.button("Show the steps").click();
    await checkScreenOnAllDisplays(owner, "tray-failed");
    expect(wallet.prompts).toEqual([]);
    await owner.button("Try again", owner.tray).click();
    await expect(owner.tray).toBeHidden();
    expect(await newcomer.getAnimus(LAB)).toBe("An edit that stays");
    await expect(second.getAnimus(LAB)).rejects.toThrow("a key that this agent lacks");
  });

  await test.step("an edit that another device's removal overtakes is sealed again, with a warning", async () => {
    await owner.visit("/agents/turns.eth?tab=keys");
    const key = await owner.download(() => owner.button("Export the key file").click());
    const other = await Hermes.open(key, { owner: clientOf(wallet) });
    await owner.visit(`/biomes/${LAB}?tab=animus`);
    await expect(owner.field("Animus text")).toHaveValue("An edit that stays");
    const prompt = holdNextPrompt(wallet);
    await owner.field("Animus text").fill("Too late");
    await owner.button("Publish").click();
    await prompt.opened;
    await other.updateBiome(LAB, { remove: [c] });
    prompt.release();
    await expect(page.getByText("Published", { exact: true })).toBeVisible();
    await owner.selectTab("Members");
    await expect(page.getByText(`${c} (removed) can read it`)).toBeVisible();
    await checkScreenOnAllDisplays(owner, "exposed");
    await owner.goTo("Overview");
    await owner.button("Dismiss").click();
    await expect(page.getByText("can read it")).toBeHidden();

    // The SDK queues a program's calls in the order that it makes them.
    await Promise.all([other.updateBiome(LAB, { remove: [rest[0]] }), other.setAnimus(LAB, "In order")]);
    expect(await other.getBiome(LAB)).toMatchObject({ warnings: [expect.stringContaining(c)] });
    expect(await other.getAnimus(LAB)).toBe("In order");
  });
});

test("agents survive broken records, a rotation elsewhere, Lock and a console that fails", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const first = await (await openBrowser({ wallet })).onboard("lasting.eth");
  const [foreign, owned] = await Promise.all([
    workspace.createAgentWithCommand("lasting-bot.eth", hermes),
    workspace.createAgentWithCommand("cli.lasting.eth", hermes, { HERMES_OWNER_KEY: wallet.key }),
  ]);
  const rows = ({ page }) => page.getByRole("table", { name: "Your agents" }).getByRole("link");
  const fail = (route) => route.fulfill({ status: 503, json: { error: "It is down." } });

  await test.step("an import says when it is not saved, and is saved later", async () => {
    await first.goTo("Agents");
    await first.page.route("**/api/agent-lists/*", fail);
    await first.chooseFromMenu("More", "Import a key file");
    await first.upload("Choose a key file", foreign.key);
    await expect(first.dialog).toBeHidden();
    // Version 0.1.0 kept an imported agent in the vault alone.
    await first.page.evaluate(
      (identity) => {
        const key = Object.keys(sessionStorage).find((each) => each.startsWith("hermes.vault."));
        const vault = JSON.parse(sessionStorage.getItem(key));
        vault.keyring.identities.push(identity);
        sessionStorage.setItem(key, JSON.stringify(vault));
      },
      keyFileToIdentity(JSON.parse(readFileSync(owned.key, "utf8"))),
    );
    await first.page.reload();
    await expect(first.page.getByText(`and ${owned.name} is not saved yet`)).toBeVisible();
    await lockAndUnlock(first);
    await expect(rows(first)).toHaveCount(3);
    await expect(first.page.getByText("is not saved yet, so your other devices")).toBeVisible();
    await first.page.unroute("**/api/agent-lists/*");
    await expect(first.page.getByText("is not saved yet")).toBeHidden();
    const { privateKey } = JSON.parse(readFileSync(foreign.key, "utf8"));
    expect(readAllFiles(hermes.data)).not.toContain(privateKey.slice(2));
  });

  await test.step("an agent whose address was changed is listed, and repaired in a click", async () => {
    await publishRecords(wallet.network, wallet.signer, "lasting.eth", {
      addr: privateKeyToAddress(generatePrivateKey()),
    });
    await first.goTo("Overview");
    await lockAndUnlock(first);
    await expect(first.page.getByText("lasting.eth points to another account")).toBeVisible();
    await checkScreen(first, "needs-repair");
    await first.button("Repair").click();
    await expect(first.page.getByText("points to another account")).toBeHidden();
    await expect(first.tray).toBeHidden();
  });

  const second = await openBrowser({ wallet });
  await test.step("a new device has them all for one signature, and waits for an Anima that it cannot load", async () => {
    await first.visit("/agents/lasting.eth?tab=anima");
    await first.publishInstructions("Anima", "Stay.");
    await second.context.route("**/api/blobs/*", fail);
    await second.page.goto("/agents/lasting.eth?tab=anima");
    wallet.prompts = [];
    await second.unlock();
    await expect(second.page.getByText("The Anima could not be loaded")).toBeVisible();
    await expect(second.field("Anima text")).toBeHidden();
    await second.context.unroute("**/api/blobs/*");
    await expect(second.field("Anima text")).toHaveValue("Stay.");
    await second.goTo("Agents");
    await expect(rows(second)).toHaveCount(3);
    expect(wallet.prompts).toHaveLength(1);
  });

  await test.step("the open device adopts a rotation, and later the replacement of all keys", async () => {
    const keysOf = async (user) =>
      (await user.vault()).keyring.identities.map(({ keys }) => keys.publicKey).sort();
    await first.selectTab("Keys");
    await first.button("Rotate the keys").click();
    await first.button("Rotate").click();
    await expect(first.dialog).toBeHidden();
    await expect.poll(() => keysOf(second)).toEqual(await keysOf(first));

    await first.goTo("Agents");
    await first.chooseFromMenu("More", "Replace all keys");
    await expect(first.dialog).toContainText(`${owned.name} will move from an imported key`);
    await expect(first.dialog).toContainText(`${foreign.name} keeps its imported keys`);
    await checkScreenOnAllDisplays(first, "replace-keys");
    await first.button("Replace all keys").click();
    await expect(first.dialog).toBeHidden();
    await expect(owned.send(foreign.name, "With the old file")).rejects.toThrow();

    await second.visit("/agents/lasting.eth?tab=keys");
    await expect(second.page.getByText("has moved to keys that this device does not have")).toBeVisible();
    for (const offer of ["Top up", "Repair"]) await expect(second.button(offer)).toBeHidden();
    await checkScreen(second, "other-keys");
    await second.button("Get the new keys").last().click();
    await expect.poll(() => keysOf(second)).toEqual(await keysOf(first));
  });

  await test.step("an imported agent survives the replacement, until it is exported and removed", async () => {
    await second.visit(`/agents/${foreign.name}?tab=keys`);
    await second.button("Remove this agent").click();
    await expect(second.button("Remove")).toBeDisabled();
    await second.download(() => second.button("Export the key file", second.dialog).click());
    await checkScreen(second, "remove-agent");
    const saved = second.page.waitForResponse(
      (response) => response.request().method() === "PUT" && response.url().includes("agent-lists"),
    );
    await second.button("Remove").click();
    await saved;
    await lockAndUnlock(first);
    await expect(rows(first)).toHaveText([/lasting.eth/, /lasting.eth/]);
  });
  // A request with a retired key, or one that Lock overtakes, is refused.
  for (const user of [first, second]) user.allowErrors(/401|503/);
});
