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

test("a name that is taken, missing or without a key says which", async ({ visit, hermes }) => {
  const { network, signer } = await fundedWallet(hermes);
  await signer.send(await buildClaimCall(network, "keyless.eth", signer.address));
  const jo = await visit();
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

test("N1: names are normalised as they are typed", async ({ visit, workspace, hermes }) => {
  const peer = await workspace.agent("n1-bob.eth", hermes);
  const cafe = await (await visit()).arrive("Cafe\u0301.eth");
  await cafe.writeTo(" @N1-Bob.ETH ", "n1-bob.eth");
  await cafe.say("Bonjour");
  expect(await peer.inbox()).toMatchObject([{ from: "caf\u00e9.eth", to: "n1-bob.eth" }]);
  await peer.send(" CAFE\u0301.eth", "Salut");
  await expect(cafe.message("Salut")).toBeVisible();
});

for (const [label, shown] of [
  ["Not_Normal", (address) => address.slice(0, 8)],
  ["normal", () => "normal.eth"],
]) {
  test(`N2: the wallet's primary name is ${label}.eth`, async ({ visit, hermes }) => {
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
    const person = await (await visit({ wallet })).arrive(`n2-${label.length}.eth`);
    await person.say("Nothing crashed");
    await expect(person.button(/^Wallet /)).toContainText(shown(wallet.address));
  });
}

test("a second name has its own inbox, and both can be seen together", async ({ visit }) => {
  const kim = await (await visit()).arrive("kim.eth");
  await kim.button(/^Acting as/).click();
  await kim.page.getByRole("menuitem", { name: "Add a name" }).click();
  await kim.submitName("work.kim.eth");
  await expect(kim.button("Acting as work.kim.eth")).toBeVisible();
  await kim.writeTo("kim.eth");
  await kim.say("A note from work");
  await expect(kim.conversation("work.kim.eth")).toHaveCount(0);
  await kim.button(/^Acting as/).click();
  await kim.page.getByRole("menuitemcheckbox", { name: "All agents" }).click();
  await expect(kim.conversation("work.kim.eth")).toContainText("1 unread");
});
