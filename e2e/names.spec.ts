import { encodeFunctionData, parseAbi } from "viem";
import { namehash } from "viem/ens";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

async function fundedWallet(hermes) {
  const wallet = new TestWallet(hermes);
  await wallet.network.faucet(wallet.address);
  return wallet;
}

test("a name that is taken, missing or without a key has an error of its own", async ({
  openBrowser,
  hermes,
}) => {
  const { network, signer } = await fundedWallet(hermes);
  await signer.send(await buildClaimCall(network, "keyless.eth", signer.address));
  const jo = await openBrowser();
  await jo.unlock();
  for (const [typed, why] of [
    ["keyless", "keyless.eth is taken"],
    ["two words", "is not a valid ENS name"],
  ]) {
    await jo.submitName(typed);
    await expect(jo.field("Name")).toHaveAccessibleDescription(new RegExp(why));
  }
  await jo.submitName("jo-names");

  await jo.button("New conversation").click();
  for (const [typed, why] of [
    ["nobody.eth", "nobody.eth does not exist"],
    ["keyless.eth", "keyless.eth has no encryption key"],
  ]) {
    await jo.field("To").fill(typed);
    await jo.button("Open").click();
    await expect(jo.dialog.getByRole("alert")).toContainText(why);
  }
});

test("names are normalised as they are typed", async ({ openBrowser, workspace, hermes }) => {
  const peer = await workspace.createAgent("normalised-bob.eth", hermes);
  const cafe = await (await openBrowser()).onboard("Cafe\u0301.eth");
  await cafe.openConversation(" @Normalised-Bob.ETH ", "normalised-bob.eth");
  await cafe.sendMessage("Bonjour");
  expect(await peer.inbox()).toMatchObject([{ from: "caf\u00e9.eth", to: "normalised-bob.eth" }]);
  await peer.send(" CAFE\u0301.eth", "Salut");
  await expect(cafe.message("Salut")).toBeVisible();
});

for (const [label, shown] of [
  ["Not_Normal", (address) => address.slice(0, 8)],
  ["normal", () => "normal.eth"],
]) {
  test(`the wallet's primary name is ${label}.eth`, async ({ openBrowser, hermes }) => {
    const wallet = await fundedWallet(hermes);
    const { registrar, ensResolver, reverseRegistrar } = hermes.descriptor.contracts;
    const abi = parseAbi([
      "function register(string, address)",
      "function setAddr(bytes32, address)",
      "function setName(string)",
    ]);
    for (const [to, functionName, ...args] of [
      [registrar, "register", label, wallet.address],
      [ensResolver, "setAddr", namehash(`${label}.eth`), wallet.address],
      [reverseRegistrar, "setName", `${label}.eth`],
    ]) {
      await wallet.signer.send({ to, data: encodeFunctionData({ abi, functionName, args }) });
    }
    const user = await (await openBrowser({ wallet })).onboard(`primary-${label.length}.eth`);
    await user.sendMessage("Nothing crashed");
    await expect(user.button(/^Wallet /)).toContainText(shown(wallet.address));
  });
}

test("a second name has its own inbox, and both can be seen together", async ({ openBrowser }) => {
  const kim = await (await openBrowser()).onboard("kim.eth");
  await kim.button(/^Acting as/).click();
  await kim.page.getByRole("menuitem", { name: "Add a name" }).click();
  await kim.submitName("work.kim.eth");
  await expect(kim.button("Acting as work.kim.eth")).toBeVisible();
  await kim.openConversation("kim.eth");
  await kim.sendMessage("A note from work");
  await expect(kim.conversation("work.kim.eth")).toHaveCount(0);
  await kim.button(/^Acting as/).click();
  await kim.page.getByRole("menuitemcheckbox", { name: "All agents" }).click();
  await expect(kim.conversation("work.kim.eth")).toContainText("1 unread");
});
