import fc from "fast-check";
import {
  encodeAbiParameters,
  encodeEventTopics,
  encodeFunctionData,
  numberToHex,
  parseAbi,
  zeroAddress,
} from "viem";
import { labelhash, namehash } from "viem/ens";
import { expect, test } from "vitest";
import { interceptNetwork, newAgent, rotateAgent } from "@/lib/client/agents.fixture";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { registryAbi } from "../../abis";
import { buildOwnershipPeriods, LATEST_POSITION, ownershipPeriodAt } from "./periods";
import { readOwnerships } from "./read-ownership";
import { readTransfers } from "./transfers";

const network = await startTestNetwork();
const lower = ({ address }) => address.toLowerCase();

test("a subname changes hands when its parent's owner gives it away, and not when it rotates", async () => {
  const parent = await newAgent(network, "parent");
  const child = await newAgent(network, "", { name: `child.${parent.name}`, owner: parent.owner });
  const partyOf = async (name) =>
    ownershipPeriodAt(
      (await readOwnerships(await getPinnedReader(network), [name], expect.fail)).get(name),
      LATEST_POSITION,
    ).party;
  await rotateAgent(child);
  expect(await partyOf(child.name)).toBe(lower(parent.owner));

  const owner = await fundedSigner(network);
  const args = [namehash(parent.name), labelhash("child"), owner.address];
  const data = encodeFunctionData({ abi: registryAbi, functionName: "setSubnodeOwner", args });
  await parent.owner.send({ to: network.config.contracts.ensRegistry, data });
  expect(await partyOf(child.name)).toBe(`${lower(owner)}/${lower(parent.owner)}`);
  await rotateAgent({ ...child, owner, seed: labelhash("another seed") });
  expect([await partyOf(child.name), await partyOf(parent.name)]).toEqual([
    lower(owner),
    lower(parent.owner),
  ]);
});

test("a wrapped name is followed through single and batch transfers, and out of the wrapper", async () => {
  const [wrapper, a, b, c, d] = [..."9abcd"].map((digit) => `0x${digit.repeat(40)}`);
  const { ensRegistry } = network.config.contracts;
  const node = namehash("gift.eth");
  const [single, batch, transfer] = parseAbi([
    "event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value)",
    "event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] values)",
    "event Transfer(bytes32 indexed node, address owner)",
  ]);
  const id = BigInt(node);
  const logs = [
    [ensRegistry, transfer, { node, owner: wrapper }],
    [wrapper, single, { from: zeroAddress, to: a, id, value: 1n }],
    [wrapper, single, { from: a, to: d, id: 7n, value: 1n }],
    [wrapper, single, { from: a, to: b, id, value: 1n }],
    [wrapper, batch, { from: b, to: c, ids: [7n, id], values: [1n, 1n] }],
    [wrapper, single, { from: c, to: zeroAddress, id, value: 1n }],
    [ensRegistry, transfer, { node, owner: c }],
  ].map(([address, event, args], block) => {
    const inData = event.inputs.filter(({ indexed }) => !indexed);
    return {
      address,
      topics: encodeEventTopics({ abi: [event], args: { operator: a, ...args } }),
      data: encodeAbiParameters(
        inData,
        inData.map(({ name }) => args[name]),
      ),
      blockNumber: numberToHex(block),
      logIndex: "0x0",
    };
  });
  const chain = interceptNetwork(
    { ...network, config: { ...network.config, contracts: { ensRegistry, nameWrapper: wrapper } } },
    ({ method, params }) => {
      if (method !== "eth_getLogs") return undefined;
      const [{ address, topics }] = params;
      const matches = (log) =>
        topics.every((wanted, index) => !wanted || [wanted].flat().includes(log.topics[index]));
      return logs.filter((log) => log.address === address && matches(log));
    },
  );
  const found = await readTransfers(chain, new Map([["gift.eth", { kind: "plain", owner: c }]]), {
    from: 0,
    to: 6,
  });
  expect(found.map(({ block, to }) => [block, to.toLowerCase()])).toEqual([
    [1, a],
    [3, b],
    [4, c],
    [6, c],
  ]);
});

test("two moments have the same party only if the owner, and the owner who set the keys, are the same", () => {
  const steps = fc.array(fc.constantFrom("a", "b", "c", "rotate"), { maxLength: 12 });
  fc.assert(
    fc.property(steps, (happenings) => {
      const [transfers, keys, truth] = [[], [{ block: 0, index: 0, value: "key" }], []];
      let [owner, setter] = ["a", "a"];
      for (const [index, step] of happenings.entries()) {
        const at = { block: index + 1, index: 0 };
        if (step === "rotate") keys.push({ ...at, value: `key ${index}` });
        else transfers.push({ ...at, owner: step });
        [owner, setter] = step === "rotate" ? [owner, owner] : [step, setter];
        truth.push(owner + setter);
      }
      const ownership = { periods: buildOwnershipPeriods("a", transfers, keys) };
      const parties = truth.map(
        (_, index) => ownershipPeriodAt(ownership, { block: index + 1, index: 1 }).party,
      );
      expect(parties.map((party) => parties.indexOf(party))).toEqual(
        truth.map((each) => truth.indexOf(each)),
      );
    }),
  );
});

test("keys that are set in the block of a transfer are the buyer's only if the name is being registered", () => {
  const at = (block, index, more) => ({ block, index, ...more });
  const partyOf = (transfers, keys) => buildOwnershipPeriods("unknown", transfers, keys).at(-1).party;
  const [registered, firstKey] = [at(1, 0, { owner: "a" }), at(1, 1, { value: "key" })];
  expect(partyOf([registered, at(1, 2, { owner: "b" })], [firstKey])).toBe("b");
  expect(partyOf([registered, at(5, 1, { owner: "b" })], [firstKey, at(5, 0, { value: "kept" })])).toBe(
    "b/a",
  );
  expect(partyOf([registered, at(5, 1, { owner: "b" })], [at(5, 0, { value: "kept" })])).toBe("b/a");
});
