import { encodeFunctionData, toFunctionSelector } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { inboxOf, newAgent, send, syncAndSummarize } from "@/lib/client/agents.fixture";
import { publishRecords, registrationSteps } from "@/lib/client/records/ens-writes";
import { runSteps } from "@/lib/client/steps";
import { deployContract } from "@/lib/localnet/deploy";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { compileSolidity } from "@/scripts/solidity";
import { NAMED_SETTERS_INTERFACE_ID, namedResolverAbi, registryAbi } from "../abis";
import { readAgentRecords } from "./records";

const network = await startTestNetwork();

// A resolver that has only the setters that take a DNS-encoded name, and emits no events.
const NAMED_RESOLVER = `
pragma solidity ^0.8.28;
contract Named {
    mapping(bytes32 => address) public addr;
    mapping(bytes32 => mapping(string => string)) public text;
    function supportsInterface(bytes4 id) external pure returns (bool) { return id == this.setText.selector; }
    function setText(bytes calldata name, string calldata key, string calldata value) external { text[node(name)][key] = value; }
    function setAddress(bytes calldata name, uint256 coin, bytes calldata value) external {
        require(coin == 60);
        addr[node(name)] = address(bytes20(value));
    }
    function multicall(bytes[] calldata calls) external {
        for (uint256 i; i < calls.length; i++) {
            (bool ok,) = address(this).delegatecall(calls[i]);
            require(ok);
        }
    }
    function node(bytes calldata name) private pure returns (bytes32) {
        uint256 end = 1 + uint8(name[0]);
        return end == 1 ? bytes32(0) : keccak256(abi.encode(node(name[end:]), keccak256(name[1:end])));
    }
}`;

test("the interface id is that of the setter", () => {
  expect(toFunctionSelector(namedResolverAbi[1])).toBe(NAMED_SETTERS_INTERFACE_ID);
});

test("a write that was planned before the resolver changed goes to the new one, with its ABI", async () => {
  const key = generatePrivateKey();
  const alice = await newAgent(network, "alice", { owner: await fundedSigner(network, key) });
  const { name, identity, owner } = alice;
  const planned = registrationSteps({ network, owner, name, claim: false, identity: () => identity });

  const resolver = await deployContract(
    network.client,
    key,
    compileSolidity({ "Named.sol": NAMED_RESOLVER }).Named,
  );
  const data = encodeFunctionData({
    abi: registryAbi,
    functionName: "setResolver",
    args: [namehash(name), resolver],
  });
  await owner.send({ to: network.config.contracts.ensRegistry, data });
  expect(await readAgentRecords(network, name)).toEqual({});

  await runSteps(planned);
  expect(await readAgentRecords(network, name)).toEqual({
    address: identity.address,
    publicKey: identity.keys.publicKey,
  });
  const bob = await newAgent(network, "bob");
  await send(bob, alice, "there");
  await send(alice, bob, "and back");
  expect(await syncAndSummarize(inboxOf(bob))).toEqual(["there", "and back"]);
});

test("a wallet that the resolver would refuse is told so before any prompt", async () => {
  const alice = await newAgent(network, "alice");
  const prompts = [];
  const stranger = { ...(await fundedSigner(network)), send: (call) => prompts.push(call) };
  await expect(publishRecords(network, stranger, alice.name, { url: "x" })).rejects.toThrow(
    `does not let this wallet write. The name's owner is ${alice.owner.address}`,
  );
  expect(prompts).toEqual([]);
});
