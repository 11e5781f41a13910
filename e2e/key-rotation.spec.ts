import { toAgentAuthor } from "@/lib/client/agent";
import { readBalance } from "@/lib/client/records/gas";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { encodeDocument } from "@/lib/protocol/document";
import { createDirectEnvelope } from "@/lib/protocol/envelope";
import { expect, test } from "./fixtures/test";
import { holdNextPrompt, TestWallet } from "./fixtures/wallet";

const identitiesOf = async (user) => (await user.vault()).keyring.identities;

async function rotate(user, name) {
  await user.visit(`/agents/${name}?tab=keys`);
  await user.button("Rotate the keys").click();
  await user.button("Rotate").click();
  await expect(user.dialog).toBeHidden();
}

test("after a rotation, a new profile reads everything and still runs the biome", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const [peer, other] = await Promise.all(
    ["rot-peer.eth", "rot-other.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const wallet = new TestWallet(hermes);
  const { network } = wallet;
  const LAB = "lab.rot.eth";
  const first = await (await openBrowser({ wallet })).onboard("rot.eth");
  await first.openConversation(peer.name);
  await first.sendMessage("Sent before");
  await peer.send("rot.eth", "Received before");
  await first.createBiome("lab", { others: peer.name });
  await peer.send(LAB, "Posted before");
  await first.visit("/agents/rot.eth?tab=anima");
  await first.publishInstructions("Anima", "My instructions");
  await first.selectTab("Keys");
  const exported = workspace.agentFromKeyFile(
    "rot.eth",
    await first.download(() => first.button("Export the key file").click()),
  );
  await exported.send(peer.name, "From the key file");
  const [retired] = await identitiesOf(first);

  wallet.prompts = [];
  await rotate(first, "rot.eth");
  expect(wallet.prompts).toEqual(["transaction"]);
  await expect(first.page.getByText(/It has (10|9.99\d) ETH/)).toBeVisible();
  expect(await readBalance(network, retired.address)).toBeLessThan(10n ** 14n);
  await peer.send("rot.eth", "Received after");
  await peer.send(LAB, "Posted after");
  expect((await exported.inbox("--biome", LAB)).map(({ text }) => text)).toEqual(["Posted before"]);

  const signer = createKeySigner(network, retired.privateKey);
  const to = { to: peer.name, publicKey: (await identitiesOf(first))[0].keys.publicKey, text: "Forged" };
  const forged = await createDirectEnvelope(toAgentAuthor({ identity: retired, signer }), to);
  await wallet.signer.send(
    buildAppendCall(network, peer.name, await network.blobs.upload(encodeDocument(forged))),
  );
  const { stdout, stderr } = await workspace.run(["inbox", "--key", peer.key, "--json"]);
  expect(JSON.parse(stdout).map(({ text }) => text)).toEqual(["Sent before", "From the key file"]);
  expect(stderr).toBe("1 refused, 0 pending\n");

  wallet.prompts = [];
  const second = await openBrowser({ wallet });
  await second.unlock();
  await second.goTo("Inbox");
  await second.conversation(peer.name).click();
  await expect(second.messages).toContainText([
    "Sent before",
    "Received before",
    "From the key file",
    "Received after",
  ]);
  await second.goTo("Biomes");
  await second.page.getByRole("link", { name: new RegExp(`^${LAB} 2 unread`) }).click();
  await expect(second.messages).toContainText(["Posted before", "Posted after"]);
  expect(wallet.prompts).toHaveLength(1);
  await second.selectTab("Members");
  await second.stageMember(other.name);
  await second.applyChanges();
  expect(await other.inbox("--biome", LAB)).toMatchObject([{ text: "Posted after" }]);
  await second.visit("/agents/rot.eth?tab=anima");
  await expect(second.field("Anima text")).toHaveValue("My instructions");
  await expect(second.page.getByText("Sealed again by rot.eth")).toBeVisible();
});

test("a rotation that a reload interrupts finishes by itself, and the biome's owner repairs the stale key", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const [member, owner] = await Promise.all([
    (await openBrowser({ wallet })).onboard("stale.eth"),
    (await openBrowser()).onboard("repairer.eth"),
  ]);
  await owner.createBiome("lab", { others: "stale.eth" });
  await owner.goTo("Overview");
  await member.goTo("Biomes");
  await member.button("Accept").click();
  await expect(member.button("Accept")).toBeHidden();

  await member.visit("/agents/stale.eth?tab=keys");
  const prompt = holdNextPrompt(wallet);
  await member.button("Rotate the keys").click();
  await member.button("Rotate").click();
  await prompt.opened;
  await member.page.goto("about:blank");
  prompt.release();
  await expect(owner.page.getByText("lab.repairer.eth has a stale key for stale.eth.")).toBeVisible();

  await member.page.goto("/");
  await expect(member.page.getByText("Its owner, repairer.eth, can repair it.")).toBeVisible();
  await expect(member.tray).toBeHidden();
  await member.visit("/agents/stale.eth?tab=keys");
  await expect(member.page.getByText(/It has (10|9.99\d) ETH/)).toBeVisible();
  await owner.button("Repair").click();
  await expect(owner.page.getByText("All clear.")).toBeVisible();
  await member.goTo("Overview");
  await expect(member.page.getByText("All clear.")).toBeVisible();
  // Before it learns of the rotation, the page asks for its settings with the retired key.
  member.allowErrors(/401/);
});

for (const nondeterministic of [false, true]) {
  test(`Replace all keys moves every agent to a new ${nondeterministic ? "recovery file" : "signature"}`, async ({
    openBrowser,
    hermes,
  }) => {
    const name = `all-${nondeterministic}.eth`;
    const wallet = new TestWallet(hermes, { nondeterministic });
    const first = await openBrowser({ wallet });
    await first.unlock();
    await first.submitName(name);
    if (nondeterministic) {
      await first.button("Save a new recovery file").click();
      await first.button("I have saved it").click();
      await first.button("Take this name").click();
    }
    await first.sendMessage("Under the old seed");
    await expect(first.messages).toHaveCount(2);
    await first.createAgents("one two");
    const before = await identitiesOf(first);

    wallet.prompts = [];
    await first.chooseFromMenu("More", "Replace all keys");
    const file =
      nondeterministic && (await first.download(() => first.button("Save the new recovery file").click()));
    await first.button("Replace all keys").click();
    await expect(first.dialog).toBeHidden();
    expect(wallet.prompts.map((prompt) => prompt.split("\n").at(-1))).toEqual([
      ...(nondeterministic ? [] : ["Version: 2"]),
      "transaction",
    ]);
    await expect(first.page.getByRole("row", { name: /In order (10|9.99\d) ETH/ })).toHaveCount(3);
    const after = await identitiesOf(first);
    expect(after.map(({ formerAddresses }) => formerAddresses)).toEqual(
      before.map(({ address }) => [address]),
    );

    const second = await openBrowser({ wallet });
    await second.connect();
    await (file ? second.upload("Open a recovery file", file) : second.button("Unlock").click());
    await second.goTo("Inbox");
    await expect(second.conversation("echo.hermes.eth")).toContainText("Under the old seed");
    expect(await identitiesOf(second)).toEqual(after);
    // A request that is on its way when the transaction is mined has a retired key.
    first.allowErrors(/401/);
  });
}

test("a name that the wallet signs for rotates its key, and keeps its address", { tag: "@journey" }, async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const first = await (await openBrowser({ wallet })).onboard("signs.eth", { walletSigns: true });
  await first.sendMessage("Under the first key");
  await expect(first.messages).toHaveCount(2);
  await rotate(first, "signs.eth");
  expect(await identitiesOf(first)).toMatchObject([
    { address: wallet.address, keyVersion: 1, formerKeys: [{}] },
  ]);

  const second = await openBrowser({ wallet });
  await second.unlock();
  await second.button("Use signs.eth").click();
  await expect(second.messages).toHaveCount(2);
});
