import { encodeFunctionData, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { claimName, publishRecords } from "@/lib/client/records/ens-writes";
import { deployContract } from "@/lib/localnet/deploy";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { compileSolidity } from "@/scripts/solidity";
import { createChainClient, readHeadNumber } from "../network";
import { endpointTransport } from "../rpc/json-rpc";
import { buildClaimCall } from "./claim";
import { endOfBlock, RecordHistory } from "./history/record-history";
import { dnsEncode, readRegistration } from "./names";
import { readRecord } from "./records";
import { isNameOwner } from "./write-records";

// Mocks of the parts of ENS's NameWrapper and of ENSv2 that the console uses.
const code = compileSolidity({
  "Ens.sol": `
pragma solidity ^0.8.28;
interface Old {
    function setSubnodeRecord(bytes32, bytes32, address, address, uint64) external;
    function approve(bytes32, address, bool) external;
    function resolver(bytes32) external view returns (address);
    function findResolver(bytes calldata) external view returns (address, bytes32, uint256);
    function resolve(bytes calldata, bytes calldata) external view returns (bytes memory, address);
}
contract Wrapper {
    Old immutable registry;
    mapping(uint256 => address) public ownerOf;
    mapping(bytes32 => bool) burnt;
    constructor(Old ens) { registry = ens; }
    function hold(bytes32 node, address owner) public {
        ownerOf[uint256(node)] = owner;
        Old(registry.resolver(node)).approve(node, owner, true);
    }
    function burn(bytes32 node) external { burnt[node] = true; }
    function setSubnodeRecord(bytes32 parent, string calldata label, address owner, address resolver, uint64 ttl, uint32, uint64) external returns (bytes32 node) {
        require(ownerOf[uint256(parent)] == msg.sender && !burnt[parent]);
        registry.setSubnodeRecord(parent, keccak256(bytes(label)), address(this), resolver, ttl);
        hold(node = keccak256(abi.encode(parent, keccak256(bytes(label)))), owner);
    }
}
contract Mirror {
    function getResolver(bytes calldata) external pure returns (address, bool) { return (address(0), false); }
}
contract OwnResolver {
    address immutable owner = msg.sender;
    string value;
    event TextChanged(bytes32 indexed node, string indexed indexedKey, string key, string value);
    function text(bytes32, string calldata) external view returns (string memory) { return value; }
    function setText(bytes32 node, string calldata key, string calldata to) external {
        require(msg.sender == owner);
        emit TextChanged(node, key, key, value = to);
    }
    function multicall(bytes[] calldata calls) external {
        (bool ok,) = address(this).delegatecall(calls[0]);
        require(ok);
    }
}
contract Universal {
    Old immutable old;
    address immutable mirror = address(new Mirror());
    mapping(bytes => address) moved;
    constructor(Old first) { old = first; }
    function move(bytes calldata name, address resolver) external { moved[name] = resolver; }
    function findResolver(bytes calldata name) external view returns (address, bytes32, uint256 offset) {
        if (moved[name] != address(0)) return (moved[name], 0, 0);
        (,, offset) = old.findResolver(name);
        return (mirror, 0, offset);
    }
    function resolveWithGateways(bytes calldata name, bytes calldata data, string[] calldata) external view returns (bytes memory result, address) {
        if (moved[name] == address(0)) return old.resolve(name, data);
        (, result) = moved[name].staticcall(data);
        return (result, moved[name]);
    }
}`,
});
const abi = parseAbi([
  "function setOwner(bytes32 node, address to)",
  "function hold(bytes32 node, address owner)",
  "function burn(bytes32 node)",
  "function move(bytes name, address resolver)",
]);

const local = await startTestNetwork();
const key = generatePrivateKey();
const [owner, stranger] = [await fundedSigner(local, key), await fundedSigner(local)];
const { registrar: _, ...contracts } = local.config.contracts;
const nameWrapper = await deployContract(local.client, key, code.Wrapper, contracts.ensRegistry);
const ensUniversalResolver = await deployContract(
  local.client,
  key,
  code.Universal,
  contracts.ensUniversalResolver,
);
const chain = createChainClient(
  {
    ...local.config,
    ensAppUrl: "https://ens.invalid",
    contracts: { ...contracts, nameWrapper, ensUniversalResolver },
  },
  endpointTransport(local.chain.rpc),
);
const write = (to, functionName, ...args) =>
  owner.send({ to, data: encodeFunctionData({ abi, functionName, args }) });

async function moveToV2(name) {
  const resolver = await deployContract(local.client, key, code.OwnResolver);
  await write(ensUniversalResolver, "move", dnsEncode(name), resolver);
  return resolver;
}

test("an unregistered name sends the user to the ENS app", async () => {
  await expect(buildClaimCall(chain, "nobody.eth", owner.address)).rejects.toMatchObject({
    url: "https://ens.invalid/nobody.eth",
  });
});

test.each(["plain", "wrapped"])("a subname is made under a %s parent, by its owner alone", async (kind) => {
  const [parent, name] = [`${kind}.eth`, `scout.${kind}.eth`];
  await claimName(local, owner, parent);
  if (kind === "wrapped") {
    await write(contracts.ensRegistry, "setOwner", namehash(parent), nameWrapper);
    await write(nameWrapper, "hold", namehash(parent), owner.address);
  }
  await expect(claimName(chain, stranger, name)).rejects.toThrow(`only by the owner of ${parent}`);
  await claimName(chain, owner, name);
  expect(await readRegistration(chain, name)).toEqual({
    kind,
    owner: owner.address,
    resolver: contracts.ensResolver,
  });
  await publishRecords(chain, owner, name, { url: "here" });
  expect(await readRecord(chain, name, "url")).toBe("here");
  if (kind === "plain") return;
  await write(nameWrapper, "burn", namehash(parent));
  await expect(buildClaimCall(chain, `late.${parent}`, owner.address)).rejects.toThrow("fuses");
});

test("under an ENSv2 parent the user is sent to the ENS app, and then adopts the name", async () => {
  await moveToV2("modern.eth");
  await expect(buildClaimCall(chain, "scout.modern.eth", owner.address)).rejects.toMatchObject({
    message: expect.stringContaining("ENSv2"),
    url: "https://ens.invalid/modern.eth",
  });
  await moveToV2("scout.modern.eth");
  expect(await isNameOwner(chain, stranger.address, "scout.modern.eth")).toBe(false);
  await claimName(chain, owner, "scout.modern.eth");
  await publishRecords(chain, owner, "scout.modern.eth", { url: "adopted" });
  expect(await readRecord(chain, "scout.modern.eth", "url")).toBe("adopted");
});

test("a name that has moved to ENSv2 is written and read there, whatever the old registry still says", async () => {
  await claimName(local, owner, "mover.eth");
  await publishRecords(chain, owner, "mover.eth", { url: "old" });
  const history = new RecordHistory(chain);
  for (const url of ["new", "newer"]) {
    await moveToV2("mover.eth");
    await publishRecords(chain, owner, "mover.eth", { url });
    const head = await readHeadNumber(chain);
    expect(await history.valueAt("mover.eth", "url", endOfBlock(head), head)).toEqual({
      value: url,
      confirmed: true,
    });
  }
});
