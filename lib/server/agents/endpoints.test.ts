import { encodeFunctionData, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { newAgent, rotateAgent } from "@/lib/client/agents.fixture";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { createInheritedAddressCheck } from "../chain/inherited-address";
import { createOwnerLookup } from "../chain/name-owners";
import { testDatabase } from "../db/database.fixture";
import { readEndpoint, saveEndpoint } from "./endpoints";
import { createToken, readActiveTokens } from "./tokens";

const network = await startTestNetwork();
const abi = parseAbi(["function setOwner(bytes32 node, address owner)"]);

async function hostedAgent() {
  const db = await testDatabase();
  const store = { db, isInherited: createInheritedAddressCheck(network) };
  const agent = await newAgent(network, "sold");
  const lookUpOwner = createOwnerLookup(network);
  const endpoint = async (options?) =>
    readEndpoint(store, agent.name, await lookUpOwner(agent.name, { fresh: true }), options);
  return {
    agent,
    async makeToken(label) {
      const { id } = await saveEndpoint(db, await endpoint({ toSetUp: true }), { enabled: true });
      await createToken(db, id, { label });
    },
    tokens: async () => (await readActiveTokens(db, (await endpoint()).id)).map(({ label }) => label),
    transfer: (from, to) =>
      from.send({
        to: network.config.contracts.ensRegistry,
        data: encodeFunctionData({ abi, args: [namehash(agent.name), to.address] }),
      }),
  };
}

test("a token survives a rotation by the same owner", async () => {
  const { agent, makeToken, tokens } = await hostedAgent();
  await makeToken("partner");
  await rotateAgent(agent);
  expect(await tokens()).toEqual(["partner"]);
});

test("a token that the old key makes after a transfer ends when addr changes", async () => {
  const { agent, makeToken, tokens, transfer } = await hostedAgent();
  const buyer = await fundedSigner(network);
  await transfer(agent.owner, buyer);
  await makeToken("planted");
  expect(await tokens()).toEqual(["planted"]);
  await rotateAgent({ ...agent, owner: buyer, seed: generatePrivateKey() });
  expect(await tokens()).toEqual([]);
});

test("after a name is transferred back, the interim owner's key cannot reach the original endpoint", async () => {
  const { agent, makeToken, tokens, transfer } = await hostedAgent();
  await makeToken("partner");
  const borrower = await fundedSigner(network);
  await transfer(agent.owner, borrower);
  await rotateAgent({ ...agent, owner: borrower, seed: generatePrivateKey() });
  await transfer(borrower, agent.owner);
  expect(await tokens()).toEqual([]);
  await rotateAgent(agent);
  expect(await tokens()).toEqual(["partner"]);
});
