import fc from "fast-check";
import { encodeFunctionData, parseAbi, zeroAddress } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import {
  inboxOf,
  interceptNetwork,
  newAgent,
  newBiome,
  nodeError,
  rotateAgent,
  send,
  syncAndSummarize,
} from "@/lib/client/agents.fixture";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { findOwnedNames } from "@/lib/client/identity/owned-names";
import { publishRecords } from "@/lib/client/records/ens-writes";
import { deployContract } from "@/lib/localnet/deploy";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { compileSolidity } from "@/scripts/solidity";
import { readHeadNumber } from "../../network";
import { dnsEncode } from "../names";
import { ADDR_KEY, readRecord } from "../records";
import { endOfBlock, RecordHistory } from "./record-history";

// A mock ENSv2 resolver (events and linking rules), and a Universal Resolver that names can be moved to.
const code = compileSolidity({
  "Linked.sol": `
pragma solidity ^0.8.28;
contract LinkedResolver {
    event Linked(uint256 indexed recordId, bytes32 indexed node, bytes name);
    event TextUpdated(uint256 indexed recordId, string indexed keyHash, string key, string value);
    event AddressUpdated(uint256 indexed recordId, uint256 coinType, bytes addressBytes);
    event Cleared(uint256 indexed recordId);
    uint256 count;
    mapping(bytes => uint256) ids;
    mapping(uint256 => uint256) clearings;
    mapping(bytes32 => bytes) values;
    function supportsInterface(bytes4 id) external pure returns (bool) { return id == this.setText.selector; }
    function setText(bytes calldata name, string calldata key, string calldata value) external {
        uint256 id = own(name);
        values[slot(id, bytes(key))] = bytes(value);
        emit TextUpdated(id, key, key, value);
    }
    function setAddress(bytes calldata name, uint256 coin, bytes calldata value) external {
        uint256 id = own(name);
        values[slot(id, abi.encode(coin))] = value;
        emit AddressUpdated(id, coin, value);
    }
    function clear(bytes calldata name) external { uint256 id = own(name); clearings[id]++; emit Cleared(id); }
    function linkToRecord(bytes calldata name, uint256 id) public { emit Linked(ids[name] = id, node(name), name); }
    function multicall(bytes[] calldata calls) external {
        for (uint256 i; i < calls.length; i++) { (bool ok,) = address(this).delegatecall(calls[i]); require(ok); }
    }
    function resolve(bytes calldata name, bytes calldata data) external view returns (bytes memory) {
        uint256 id = ids[name] == 0 ? ids[hex"00"] : ids[name];
        if (data.length > 36) { (, bytes memory key) = abi.decode(data[4:], (bytes32, bytes)); return abi.encode(values[slot(id, key)]); }
        bytes memory found = values[slot(id, abi.encode(60))];
        return abi.encode(address(bytes20(found.length > 0 ? found : values[slot(id, abi.encode(1 << 31))])));
    }
    function own(bytes calldata name) private returns (uint256) { if (ids[name] == 0) linkToRecord(name, ++count); return ids[name]; }
    function slot(uint256 id, bytes memory key) private view returns (bytes32) { return keccak256(abi.encode(id, clearings[id], key)); }
    function node(bytes calldata name) private pure returns (bytes32) {
        uint256 end = 1 + uint8(name[0]);
        return end == 1 ? bytes32(0) : keccak256(abi.encode(node(name[end:]), keccak256(name[1:end])));
    }
}
interface Old {
    function findResolver(bytes calldata) external view returns (address, bytes32, uint256);
    function resolve(bytes calldata, bytes calldata) external view returns (bytes memory, address);
}
contract Universal {
    Old immutable old;
    mapping(bytes => LinkedResolver) moved;
    constructor(Old first) { old = first; }
    function move(bytes calldata name, LinkedResolver resolver) external { moved[name] = resolver; }
    function findResolver(bytes calldata name) external view returns (address, bytes32, uint256) {
        if (address(moved[name]) == address(0)) return old.findResolver(name);
        return (address(moved[name]), 0, 0);
    }
    function resolveWithGateways(bytes calldata name, bytes calldata data, string[] calldata) external view returns (bytes memory, address) {
        if (address(moved[name]) == address(0)) return old.resolve(name, data);
        return (moved[name].resolve(name, data), address(moved[name]));
    }
    function reverseWithGateways(bytes calldata, uint256, string[] calldata) external pure returns (string memory, address, address) {}
}`,
});
const abi = parseAbi([
  "function move(bytes name, address resolver)",
  "function setText(bytes name, string key, string value)",
  "function setAddress(bytes name, uint256 coin, bytes value)",
  "function linkToRecord(bytes name, uint256 id)",
  "function clear(bytes name)",
]);

const local = await startTestNetwork();
const key = generatePrivateKey();
const owner = await fundedSigner(local, key);
const { registrar: _, ...contracts } = local.config.contracts;
const ensUniversalResolver = await deployContract(
  local.client,
  key,
  code.Universal,
  contracts.ensUniversalResolver,
);
const chain = { ...local, config: { ...local.config, contracts: { ...contracts, ensUniversalResolver } } };

/** A new client whose provider refuses historical calls, unless `archive` is set. */
const connect = ({ archive = false } = {}) =>
  interceptNetwork(chain, ({ method, params }) => {
    if (method === "eth_call" && params[1] !== "latest" && !archive)
      throw nodeError(-32000, "missing trie node");
  });
const network = connect();
const write = (to, functionName, ...args) =>
  owner.send({ to, data: encodeFunctionData({ abi, functionName, args }) });
const newResolver = () => deployContract(local.client, key, code.LinkedResolver);

async function moveToV2(...names) {
  const resolver = await newResolver();
  for (const name of names) await write(ensUniversalResolver, "move", dnsEncode(name), resolver);
  return resolver;
}

/** Moves a name with its present records, as the ENS app does. */
async function migrate(name, keys) {
  const values = await Promise.all(keys.map(async (each) => [each, await readRecord(network, name, each)]));
  await moveToV2(name);
  await publishRecords(network, owner, name, Object.fromEntries(values));
}

const newReader = (agent, options) => inboxOf({ ...agent, network: connect(options) }, { discover: true });

test("a new reader finds a biome, and reads the posts from before a change of members", async () => {
  await moveToV2("ann.eth", "lab.ann.eth");
  await moveToV2("ben.eth", "cy.eth");
  const [ann, ben, cy] = [
    await newAgent(network, "", { name: "ann.eth", owner }),
    await newAgent(network, "", { name: "ben.eth", owner }),
    await newAgent(network, "", { name: "cy.eth", owner }),
  ];
  const biome = await newBiome(ann, [ben, cy], "lab.ann.eth");
  await biome.post(cy, "before");
  await biome.change({ remove: [cy] });
  await biome.post(ann, "after");
  expect(await syncAndSummarize(newReader(ben))).toEqual(["before", "after"]);
  expect(await syncAndSummarize(newReader(cy))).toEqual(["before"]);
  expect((await biome.history()).versions.map(({ document }) => document.version)).toEqual([1, 2]);
});

test("a new device finds its agent and earlier keys, and messages from before a rotation are confirmed", async () => {
  await moveToV2("dot.eth", "eve.eth");
  const dot = await newAgent(network, "", { name: "dot.eth", owner });
  const eve = await newAgent(network, "", { name: "eve.eth", owner });
  await send(dot, eve, "with the first key");
  const next = await rotateAgent(dot);
  const reader = newReader(eve);
  expect(await syncAndSummarize(reader)).toEqual(["with the first key"]);
  expect(reader.items()[0].confirmed).toBe(true);
  const keys = await (await getPinnedReader(connect())).valueHistory("dot.eth", "hermes.pubkey");
  expect(keys).toEqual([dot, next].map(({ identity }) => identity.keys.publicKey));
  const held = await findOwnedNames(connect(), { ...dot, wallet: owner.address });
  expect(held.find(({ name }) => name === "dot.eth").identity).toEqual(next.identity);
});

test("a biome keeps its history when it moves from the old registry, and then to another resolver", async () => {
  const fay = { ...(await newAgent(local, "fay", { owner })), network };
  const biome = await newBiome(fay);
  const running = newReader(fay);
  const texts = [];
  for (const archive of [false, true]) {
    texts.push(`under key ${texts.length}`);
    await biome.post(fay, texts.at(-1));
    await biome.change({ newKey: true });
    await running.sync();
    await migrate(biome.name, ["biome.root", "biome.version"]);
    await biome.change({ newKey: true });
    texts.push(`under key ${texts.length}`);
    await biome.post(fay, texts.at(-1));
    if (!archive) expect(await syncAndSummarize(running)).toEqual(texts);
    expect(await syncAndSummarize(newReader(fay, { archive }))).toEqual(texts);
  }
});

test("another contract's events about a name change nothing", async () => {
  await moveToV2("gil.eth");
  const forged = await newResolver();
  await write(forged, "setText", dnsEncode("gil.eth"), "k", "forged");
  await publishRecords(network, owner, "gil.eth", { k: "real" });
  await write(forged, "setText", dnsEncode("gil.eth"), "k", "forged");
  for (const archive of [false, true])
    expect(await (await getPinnedReader(connect({ archive }))).valueHistory("gil.eth", "k")).toEqual([
      "real",
    ]);
});

test("events give the value that a record had, across links, default records and clearing", async () => {
  const who = fc.constantFrom("name", "name", "other", "root");
  const address = fc.constantFrom(owner.address, ensUniversalResolver, zeroAddress, "0x");
  const change = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.tuple(fc.constant("setText"), who, fc.constant("k"), fc.constantFrom("a", "b", "")),
    },
    {
      weight: 3,
      arbitrary: fc.tuple(fc.constant("setAddress"), who, fc.constantFrom(60n, 1n << 31n, 0n), address),
    },
    { weight: 3, arbitrary: fc.tuple(fc.constant("linkToRecord"), who, fc.constantFrom(0n, 1n, 2n)) },
    { weight: 1, arbitrary: fc.tuple(fc.constant("clear"), who) },
  );
  let count = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 6, maxLength: 10 }), async (changes) => {
      const name = `linked${count++}.eth`;
      const names = { name: dnsEncode(name), other: dnsEncode("other.eth"), root: "0x00" };
      const resolver = await moveToV2(name);
      await write(resolver, "setText", names.other, "k", "other's");
      await write(resolver, "setText", names.name, "k", "first");
      const following = new RecordHistory(network);
      const truths = [];
      for (const [functionName, target, ...args] of changes) {
        await write(resolver, functionName, names[target], ...args);
        const block = await readHeadNumber(network);
        for (const key of ["k", ADDR_KEY])
          truths.push({ key, block, value: await readRecord(network, name, key) });
        await following.changes(name, "k", block);
      }
      const head = await readHeadNumber(network);
      for (const history of [following, new RecordHistory(network)])
        for (const { key, block, value } of truths)
          expect(await history.valueAt(name, key, endOfBlock(block), head)).toEqual({
            value,
            confirmed: true,
          });
    }),
    { numRuns: 6 },
  );
});
