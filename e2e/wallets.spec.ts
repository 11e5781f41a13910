import { createWalletClient, custom } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { readOwner } from "@/lib/network/ens/names";
import { readAgentRecords } from "@/lib/network/ens/records";
import { Hermes } from "@/lib/sdk";
import { expect, test } from "./fixtures/test";
import { DECLINED, holdNextPrompt, TestWallet } from "./fixtures/wallet";
import { isUpload } from "./fixtures/workspace";

const ECHO = "echo.hermes.eth";

async function saveRecoveryFile(user) {
  const file = await user.download(() => user.button("Save a new recovery file").click());
  await user.button("I have saved it").click();
  return file;
}

test("a wallet that signs differently each time is noticed before anything is published", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes, { nondeterministic: true });
  const first = await openBrowser({ wallet });
  await first.unlock();
  await first.submitName("nondeterministic.eth");
  await expect(first.page.getByText("signs differently each time")).toBeVisible();
  expect(wallet.prompts).not.toContain("transaction");
  expect(await readOwner(wallet.network, "nondeterministic.eth")).toBeUndefined();
  const file = await saveRecoveryFile(first);
  await first.button("Take this name").click();
  await first.sendMessage("Kept by a file");

  const second = await openBrowser({ wallet });
  await second.unlock();
  await expect(second.page.getByText("This wallet owns nondeterministic.eth")).toBeVisible();
  await second.upload("Open a recovery file", file);
  await second.goTo("Inbox");
  await expect(second.conversation(ECHO)).toContainText("Kept by a file");
});

test("a signature whose v is 0 or 1 gives the same keys as one with 27 or 28", async ({
  openBrowser,
  hermes,
}) => {
  const hardware = new TestWallet(hermes, { lowV: true });
  const first = await (await openBrowser({ wallet: hardware })).onboard("low-v.eth");
  expect(hardware.signatures[0]).toMatch(/0[01]$/);
  const second = await openBrowser({ wallet: new TestWallet(hermes, { key: hardware.key }) });
  await second.unlock();
  await expect(second.button("Acting as low-v.eth")).toBeVisible();
  expect((await second.vault()).keyring.identities).toEqual((await first.vault()).keyring.identities);
});

test("a contract account owns a name and runs its agent from a recovery file", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  await wallet.deployContractAccount();
  const first = await openBrowser({ wallet });
  await first.unlock();
  await expect(first.page.getByText("is a contract account")).toBeVisible();
  const file = await saveRecoveryFile(first);
  await first.submitName("contract-account.eth");
  await first.sendMessage("From a contract");
  expect((await readOwner(wallet.network, "contract-account.eth")).toLowerCase()).toBe(
    wallet.address.toLowerCase(),
  );

  const second = await openBrowser({ wallet });
  await second.connect();
  await second.upload("Open a recovery file", file);
  await second.goTo("Inbox");
  await expect(second.conversation(ECHO)).toContainText("From a contract");
});

test("the account changes while the unlock prompt is open", async ({ openBrowser, hermes }) => {
  const wallet = new TestWallet(hermes);
  const user = await openBrowser({ wallet });
  const prompt = holdNextPrompt(wallet);
  await user.unlock();
  await prompt.opened;
  await wallet.switchAccount();
  await expect(user.button(/^Wallet /)).toContainText(wallet.address.slice(0, 8));
  prompt.release();
  await expect.poll(() => wallet.signatures.length).toBe(1);
  expect(await user.vault()).toBeNull();

  await user.button("Unlock").click();
  await expect(user.field("Name")).toBeVisible();
  expect((await user.vault()).keyring.wallet).toBe(wallet.address);
});

test("the account changes while a message waits to be signed", async ({ openBrowser, hermes }) => {
  const wallet = new TestWallet(hermes);
  const { key } = wallet;
  const user = await (await openBrowser({ wallet })).onboard("switched-account.eth", { walletSigns: true });
  await user.sendMessage("An old secret");
  const { token } = (await user.vault()).session;
  const askSettings = async () =>
    (
      await fetch(`${hermes.url}/api/agents/switched-account.eth/settings`, {
        headers: { authorization: `Bearer ${token}` },
      })
    ).status;
  expect(await askSettings()).toBe(200);
  const uploads = () => user.requests.filter((request) => isUpload(new URL(request.url()))).length;

  const prompt = holdNextPrompt(wallet);
  await user.submitMessage("Signed too late");
  await prompt.opened;
  await wallet.switchAccount();
  await expect(user.button("Unlock")).toBeVisible();
  prompt.release();
  await expect.poll(askSettings).toBe(401);
  await expect(user.page.getByText("An old secret")).toHaveCount(0);
  await expect.poll(() => user.page.workers()).toEqual([]);
  expect(await user.vault()).toBeNull();

  await wallet.switchAccount(key);
  await expect(user.button(/^Wallet /)).toContainText(wallet.address.slice(0, 8));
  await user.button("Unlock").click();
  await user.button("Use switched-account.eth").click();
  await expect(user.message("Signed too late").getByRole("button", { name: "Try again" })).toBeVisible();
  expect(uploads()).toBe(1);
});

test("the chain changes between the upload and the transaction", async ({ openBrowser, hermes }) => {
  const wallet = new TestWallet(hermes);
  const user = await (await openBrowser({ wallet })).onboard("switched-chain.eth", { walletSigns: true });
  let uploads = 0;
  await user.page.route(isUpload, async (route) => {
    uploads++;
    await wallet.switchChain(1);
    await route.continue();
  });
  wallet.prompts = [];
  await user.submitMessage("Wait for the right chain");
  await expect(user.messages.getByRole("alert")).toContainText("Your wallet is on another network");
  expect(wallet.prompts).toHaveLength(1);

  await user.button("Switch to Hermes local").click();
  await expect(user.message("Wait for the right chain", ECHO)).toBeVisible();
  expect(uploads).toBe(1);
  expect(wallet.prompts.slice(1)).toEqual(["transaction"]);
});

for (const walletSigns of [false, true]) {
  test(`a reload opens no wallet prompt (${walletSigns ? "wallet signs" : "own key"})`, async ({
    openBrowser,
    hermes,
  }) => {
    const wallet = new TestWallet(hermes);
    const user = await (await openBrowser({ wallet })).onboard(`reload-${walletSigns}.eth`, { walletSigns });
    await user.sendMessage("Before the reload");
    await expect(user.messages).toHaveCount(2);
    wallet.prompts = [];
    await user.page.reload();
    await expect(user.messages).toHaveCount(2);
    await expect(user.page.getByText("Live", { exact: true })).toBeVisible();
    expect(wallet.prompts).toEqual([]);
  });
}

test("one unlock in a new profile brings back both sides of every conversation", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const peer = await workspace.createAgent("restored-contact.eth", hermes);
  const wallet = new TestWallet(hermes);
  const first = await (await openBrowser({ wallet })).onboard("restored.eth");
  await first.sendMessage("To the echo");
  await expect(first.messages).toHaveCount(2);
  await expect(first.page.getByText("unread")).toHaveCount(0);
  await first.openConversation(peer.name);
  await first.sendMessage("My side");
  await first.goTo("Inbox");
  await expect(first.button("Write to someone")).toBeVisible();
  await peer.send("restored.eth", "Their side");

  wallet.prompts = [];
  const second = await openBrowser({ wallet });
  await second.unlock();
  await second.goTo("Inbox");
  await expect(second.conversation(peer.name)).toContainText("1 unread");
  await expect(second.conversation(ECHO)).not.toContainText("unread");
  await second.conversation(peer.name).click();
  await expect(second.messages).toContainText(["My side", "Their side"]);
  expect(wallet.prompts).toHaveLength(1);
});

test("declining in the wallet is no error, and the work resumes at that step", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const user = await openBrowser({ wallet });
  await user.unlock();
  await user.field("Name").fill("declines.eth");
  await expect(user.page.getByText("3 wallet prompts")).toBeVisible();
  wallet.onPrompt = async () => {
    if (wallet.prompts.length === 4) throw DECLINED;
  };
  await user.button("Take this name").click();
  await expect(user.page.getByText("You declined in your wallet")).toBeVisible();
  await expect(user.page.getByRole("main").getByRole("alert")).toHaveCount(0);
  await user.button("Continue").click();
  await expect(user.composer).toBeVisible();
  expect(wallet.prompts).toHaveLength(5);
});

test("a name that the SDK set up and rotated is adopted, and its address left alone", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const client = createWalletClient({
    account: privateKeyToAccount(wallet.key),
    transport: custom(wallet.network.client),
  });
  const inboxContract = hermes.descriptor.contracts.inbox;
  const sdk = new Hermes({
    ensName: "adopted.eth",
    inboxContract,
    publicClient: client,
    wallet: client,
    storage: hermes,
  });
  await sdk.register();
  await sdk.send("adopted.eth", "Under the first key");
  await sdk.rotateKeys();
  const records = await readAgentRecords(wallet.network, "adopted.eth");

  const user = await openBrowser({ wallet });
  await user.unlock();
  await user.button("Use adopted.eth").click();
  await user.button("Try this version").click();
  await expect(user.composer).toBeVisible();
  await expect(user.conversation("adopted.eth")).toContainText("Under the first key");
  expect(await readAgentRecords(wallet.network, "adopted.eth")).toEqual(records);
  expect(wallet.prompts).not.toContain("transaction");
});

test("keys outlive the tab only by choice, and Lock wipes them from every tab", async ({ openBrowser }) => {
  const user = await (await openBrowser()).onboard("locker.eth");
  const tab = await user.newTab();
  await tab.getByRole("checkbox", { name: /Stay unlocked/ }).check();
  await user.button("Unlock", tab).click();
  await expect(user.button("Acting as locker.eth", tab)).toBeVisible();
  const third = await user.newTab();
  await expect(user.button("Acting as locker.eth", third)).toBeVisible();

  const { seed } = (await user.vault()).keyring;
  await user.walletMenu("Lock");
  for (const page of [user.page, tab, third]) await expect(user.button("Unlock", page)).toBeVisible();
  expect(await user.dumpStorage()).not.toContain(seed);
});

test("the built-in wallet moves to another browser by its file", async ({ openBrowser }) => {
  const first = await (await openBrowser()).onboard("mover.eth");
  const file = await first.download(() => first.walletMenu("Export this wallet"));
  const second = await openBrowser();
  await second.upload("Import a built-in wallet", {
    name: "x.json",
    mimeType: "application/json",
    buffer: Buffer.from("{}"),
  });
  await expect(second.page.getByText("This is not a wallet file")).toBeVisible();
  await second.upload("Import a built-in wallet", file);
  await second.button("Unlock").click();
  await expect(second.button("Acting as mover.eth")).toBeVisible();
  await second.walletMenu("Disconnect");
  await expect(second.button("Use the built-in wallet")).toBeVisible();
  expect(await second.vault()).toBeNull();
});
