import { createWalletClient, custom } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { readOwner } from "@/lib/network/ens/names";
import { readAgentRecords } from "@/lib/network/ens/records";
import { Hermes } from "@/lib/sdk";
import { isUpload } from "./fixtures/console";
import { expect, test } from "./fixtures/test";
import { DECLINED, holdNextPrompt, TestWallet } from "./fixtures/wallet";

const ECHO = "echo.hermes.eth";

async function saveRecoveryFile(person) {
  const file = await person.download(() => person.button("Save a new recovery file").click());
  await person.button("I have saved it").click();
  return file;
}

test("W1: a wallet that signs differently each time is noticed before anything is published", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes, { varies: true });
  const first = await visit({ wallet });
  await first.unlock();
  await first.submitName("w1.eth");
  await expect(first.page.getByText("signs differently each time")).toBeVisible();
  expect(wallet.prompts).not.toContain("transaction");
  expect(await readOwner(wallet.network, "w1.eth")).toBeUndefined();
  const file = await saveRecoveryFile(first);
  await first.button("Take this name").click();
  await first.say("Kept by a file");

  const second = await visit({ wallet });
  await second.unlock();
  await expect(second.page.getByText("This wallet owns w1.eth")).toBeVisible();
  await second.upload("Open a recovery file", file);
  await second.go("Inbox");
  await expect(second.conversation(ECHO)).toContainText("Kept by a file");
});

test("W2: v as 0 or 1 gives the same keys as 27 or 28", async ({ visit, hermes }) => {
  const hardware = new TestWallet(hermes, { lowV: true });
  const first = await (await visit({ wallet: hardware })).arrive("w2.eth");
  expect(hardware.signatures[0]).toMatch(/0[01]$/);
  const second = await visit({ wallet: new TestWallet(hermes, { key: hardware.key }) });
  await second.unlock();
  await expect(second.button("Acting as w2.eth")).toBeVisible();
  expect((await second.vault()).keyring.identities).toEqual((await first.vault()).keyring.identities);
});

test("W3: a contract account owns a name and runs its agent from a recovery file", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  await wallet.deployContractAccount();
  const first = await visit({ wallet });
  await first.unlock();
  await expect(first.page.getByText("is a contract account")).toBeVisible();
  const file = await saveRecoveryFile(first);
  await first.submitName("w3.eth");
  await first.say("From a contract");
  expect((await readOwner(wallet.network, "w3.eth")).toLowerCase()).toBe(wallet.address.toLowerCase());

  const second = await visit({ wallet });
  await second.connect();
  await second.upload("Open a recovery file", file);
  await second.go("Inbox");
  await expect(second.conversation(ECHO)).toContainText("From a contract");
});

test("W4: the account changes while the unlock prompt is open", async ({ visit, hermes }) => {
  const wallet = new TestWallet(hermes);
  const person = await visit({ wallet });
  const prompt = holdNextPrompt(wallet);
  await person.unlock();
  await prompt.opened;
  await wallet.switchAccount();
  await expect(person.button(/^Wallet /)).toContainText(wallet.address.slice(0, 8));
  prompt.release();
  await expect.poll(() => wallet.signatures.length).toBe(1);
  expect(await person.vault()).toBeNull();

  await person.button("Unlock").click();
  await expect(person.field("Name")).toBeVisible();
  expect((await person.vault()).keyring.wallet).toBe(wallet.address);
});

test("W4: the account changes while a message waits to be signed", async ({ visit, hermes }) => {
  const wallet = new TestWallet(hermes);
  const { key } = wallet;
  const person = await (await visit({ wallet })).arrive("w4.eth", { walletSigns: true });
  await person.say("An old secret");
  const { token } = (await person.vault()).session;
  const askSettings = async () =>
    (
      await fetch(`${hermes.url}/api/agents/w4.eth/settings`, {
        headers: { authorization: `Bearer ${token}` },
      })
    ).status;
  expect(await askSettings()).toBe(200);
  const uploads = () => person.requests.filter((request) => isUpload(new URL(request.url()))).length;

  const prompt = holdNextPrompt(wallet);
  await person.type("Signed too late");
  await prompt.opened;
  await wallet.switchAccount();
  await expect(person.button("Unlock")).toBeVisible();
  prompt.release();
  await expect.poll(askSettings).toBe(401);
  await expect(person.page.getByText("An old secret")).toHaveCount(0);
  await expect.poll(() => person.page.workers()).toEqual([]);
  expect(await person.vault()).toBeNull();

  await wallet.switchAccount(key);
  await expect(person.button(/^Wallet /)).toContainText(wallet.address.slice(0, 8));
  await person.button("Unlock").click();
  await person.button("Use w4.eth").click();
  await expect(person.message("Signed too late").getByRole("button", { name: "Try again" })).toBeVisible();
  expect(uploads()).toBe(1);
});

test("W5: the chain changes between the upload and the transaction", async ({ visit, hermes }) => {
  const wallet = new TestWallet(hermes);
  const person = await (await visit({ wallet })).arrive("w5.eth", { walletSigns: true });
  let uploads = 0;
  await person.page.route(isUpload, async (route) => {
    uploads++;
    await wallet.switchChain(1);
    await route.continue();
  });
  wallet.prompts = [];
  await person.type("Wait for the right chain");
  await expect(person.messages.getByRole("alert")).toContainText("Your wallet is on another network");
  expect(wallet.prompts).toHaveLength(1);

  await person.button("Switch to Hermes local").click();
  await expect(person.message("Wait for the right chain", ECHO)).toBeVisible();
  expect(uploads).toBe(1);
  expect(wallet.prompts.slice(1)).toEqual(["transaction"]);
});

for (const walletSigns of [false, true]) {
  test(`W6: a reload asks nothing (${walletSigns ? "wallet signs" : "own key"})`, async ({
    visit,
    hermes,
  }) => {
    const wallet = new TestWallet(hermes);
    const person = await (await visit({ wallet })).arrive(`w6-${walletSigns}.eth`, { walletSigns });
    await person.say("Before the reload");
    await expect(person.messages).toHaveCount(2);
    wallet.prompts = [];
    await person.page.reload();
    await expect(person.messages).toHaveCount(2);
    await expect(person.page.getByText("Live", { exact: true })).toBeVisible();
    expect(wallet.prompts).toEqual([]);
  });
}

test("W9: one unlock in a new profile brings back both sides of every conversation", async ({
  visit,
  workspace,
  hermes,
}) => {
  const peer = await workspace.agent("w9-peer.eth", hermes);
  const wallet = new TestWallet(hermes);
  const first = await (await visit({ wallet })).arrive("w9.eth");
  await first.say("To the echo");
  await expect(first.messages).toHaveCount(2);
  await expect(first.page.getByText("unread")).toHaveCount(0);
  await first.writeTo(peer.name);
  await first.say("My side");
  await first.go("Inbox");
  await expect(first.button("Write to someone")).toBeVisible();
  await peer.send("w9.eth", "Their side");

  wallet.prompts = [];
  const second = await visit({ wallet });
  await second.unlock();
  await second.go("Inbox");
  await expect(second.conversation(peer.name)).toContainText("1 unread");
  await expect(second.conversation(ECHO)).not.toContainText("unread");
  await second.conversation(peer.name).click();
  await expect(second.messages).toContainText(["My side", "Their side"]);
  expect(wallet.prompts).toHaveLength(1);
});

test("declining in the wallet is no error, and the work resumes at that step", async ({ visit, hermes }) => {
  const wallet = new TestWallet(hermes);
  const person = await visit({ wallet });
  await person.unlock();
  await person.field("Name").fill("declines.eth");
  await expect(person.page.getByText("3 wallet prompts")).toBeVisible();
  wallet.onPrompt = async () => {
    if (wallet.prompts.length === 4) throw DECLINED;
  };
  await person.button("Take this name").click();
  await expect(person.page.getByText("You declined in your wallet")).toBeVisible();
  await expect(person.page.getByRole("main").getByRole("alert")).toHaveCount(0);
  await person.button("Continue").click();
  await expect(person.composer).toBeVisible();
  expect(wallet.prompts).toHaveLength(5);
});

test("a name that the SDK set up and rotated is adopted, and its address left alone", async ({
  visit,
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

  const person = await visit({ wallet });
  await person.unlock();
  await person.button("Use adopted.eth").click();
  await person.button("Try this version").click();
  await expect(person.composer).toBeVisible();
  await expect(person.conversation("adopted.eth")).toContainText("Under the first key");
  expect(await readAgentRecords(wallet.network, "adopted.eth")).toEqual(records);
  expect(wallet.prompts).not.toContain("transaction");
});

test("keys outlive the tab only by choice, and Lock wipes them from every tab", async ({ visit }) => {
  const person = await (await visit()).arrive("locker.eth");
  const tab = await person.newTab();
  await tab.getByRole("checkbox", { name: /Stay unlocked/ }).check();
  await person.button("Unlock", tab).click();
  await expect(person.button("Acting as locker.eth", tab)).toBeVisible();
  const third = await person.newTab();
  await expect(person.button("Acting as locker.eth", third)).toBeVisible();

  const { seed } = (await person.vault()).keyring;
  await person.walletMenu("Lock");
  for (const page of [person.page, tab, third]) await expect(person.button("Unlock", page)).toBeVisible();
  expect(await person.stored()).not.toContain(seed);
  // A request that was on its way finds the session ended.
  person.problems = person.problems.filter((problem) => !problem.includes("401"));
});

test("the built-in wallet moves to another browser by its file", async ({ visit }) => {
  const first = await (await visit()).arrive("mover.eth");
  const file = await first.download(() => first.walletMenu("Export this wallet"));
  const second = await visit();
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
