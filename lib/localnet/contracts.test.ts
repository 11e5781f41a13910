import { encodeFunctionData, parseAbi, zeroHash } from "viem";
import { getEnsResolver } from "viem/actions";
import { labelhash, namehash } from "viem/ens";
import { expect, test } from "vitest";
import { publishRecords } from "@/lib/client/records/ens-writes";
import { inboxAbi, registrarAbi, registryAbi } from "@/lib/network/abis";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { readOwner, readPrimaryName } from "@/lib/network/ens/names";
import { readRecord } from "@/lib/network/ens/records";
import { buildRecordCalls } from "@/lib/network/ens/write-records";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { vectors } from "@/lib/protocol/vectors.fixture";
import { compileLocalContracts } from "@/scripts/solidity";
import bytecode from "./contracts/bytecode.json";
import { fundedSigner, startTestNetwork } from "./local-network.fixture";

const network = await startTestNetwork();
const { contracts } = network.config;
const [alice, mallory] = [await fundedSigner(network), await fundedSigner(network)];
await alice.send(await buildClaimCall(network, "alice.eth", alice.address));

const abi = [
  ...inboxAbi,
  ...registrarAbi,
  ...registryAbi,
  ...parseAbi(["function setName(string)", "function approve(bytes32, address, bool)"]),
];
const call = (to, functionName, ...args) => ({ to, data: encodeFunctionData({ abi, functionName, args }) });

test("the committed bytecode is what the sources compile to (npm run contracts)", () => {
  expect(bytecode).toEqual(compileLocalContracts());
});

test.each(vectors.dms)("the inbox is called as the reference calls it: $name", (vector) => {
  expect(buildAppendCall(network, vector.to, vector.root, vector.expect.replyTo).data).toBe(vector.calldata);
});

test("the inbox refuses a reply to the zero root", async () => {
  await expect(alice.send(call(contracts.inbox, "reply", zeroHash, zeroHash, zeroHash))).rejects.toThrow(
    "replyTo",
  );
});

test("a name can be registered only once", async () => {
  await expect(mallory.send(call(contracts.registrar, "register", "alice", mallory.address))).rejects.toThrow(
    "taken",
  );
  expect(await readOwner(network, "alice.eth")).toBe(alice.address);
});

test("only the owner makes subnames", async () => {
  const grab = call(
    contracts.ensRegistry,
    "setSubnodeOwner",
    namehash("alice.eth"),
    labelhash("x"),
    mallory.address,
  );
  await expect(mallory.send(grab)).rejects.toThrow("not the name's owner");
});

test("only the owner and its delegates write records", async () => {
  const [write] = await buildRecordCalls(network, alice.address, [
    { name: "alice.eth", values: { url: "https://example.org" } },
  ]);
  await expect(mallory.send(write)).rejects.toThrow("not the name's owner");
  await alice.send(call(contracts.ensResolver, "approve", namehash("alice.eth"), mallory.address, true));
  await mallory.send(write);
  expect(await readRecord(network, "alice.eth", "url")).toBe("https://example.org");
});

test("a name with no resolver has no records, though viem finds its parent's resolver", async () => {
  expect(await readRecord(network, "nobody.alice.eth", "addr")).toBeUndefined();
  expect(await getEnsResolver(network.client, { name: "nobody.alice.eth" })).toBe(contracts.ensResolver);
});

test("a primary name counts only if it resolves back to the address", async () => {
  await publishRecords(network, alice, "alice.eth", { addr: alice.address });
  for (const signer of [alice, mallory])
    await signer.send(call(contracts.reverseRegistrar, "setName", "alice.eth"));
  expect(await readPrimaryName(network, alice.address)).toBe("alice.eth");
  expect(await readPrimaryName(network, mallory.address)).toBeUndefined();
});

test.each([
  ["alice.eth", "is taken"],
  ["bot.alice.eth", "only by the owner of alice.eth"],
  ["bot.nobody.eth", "nobody.eth does not exist"],
  ["alice.com", "ends in .eth"],
])("says why %s cannot be claimed", async (name, why) => {
  await expect(buildClaimCall(network, name, mallory.address)).rejects.toThrow(why);
});
