import { encodeFunctionData, parseAbi } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { newAgent, rotated } from "@/lib/client/agent.fixture";
import { fundedSigner, testNetwork } from "@/lib/localnet/local-network.fixture";
import { testDatabase } from "../database.fixture";
import { rememberHolders } from "../holders";
import { inheritanceCheck } from "../inherited-address";
import { readEndpoint, saveEndpoint } from "./endpoints";
import { createToken, liveTokens } from "./tokens";

const network = await testNetwork();
const abi = parseAbi(["function setOwner(bytes32 node, address owner)"]);

async function hostedAgent() {
  const db = await testDatabase();
  const host = { log: { db }, isInherited: inheritanceCheck(network) };
  const agent = await newAgent(network, "sold");
  const holderOf = rememberHolders(network);
  const endpoint = async (options?) =>
    readEndpoint(host, agent.name, await holderOf(agent.name, { fresh: true }), options);
  return {
    agent,
    async makeToken(label) {
      const { id } = await saveEndpoint(db, await endpoint({ toSetUp: true }), { enabled: true });
      await createToken(db, id, { label });
    },
    tokens: async () => (await liveTokens(db, (await endpoint()).id)).map(({ label }) => label),
    transfer: (from, to) =>
      from.send({
        to: network.facts.contracts.ensRegistry,
        data: encodeFunctionData({ abi, args: [namehash(agent.name), to.address] }),
      }),
  };
}

test("a token survives a rotation by the same owner", async () => {
  const { agent, makeToken, tokens } = await hostedAgent();
  await makeToken("partner");
  await rotated(agent);
  expect(await tokens()).toEqual(["partner"]);
});

test("a token that the old key makes after a transfer ends when addr changes", async () => {
  const { agent, makeToken, tokens, transfer } = await hostedAgent();
  const buyer = await fundedSigner(network);
  await transfer(agent.owner, buyer);
  await makeToken("planted");
  expect(await tokens()).toEqual(["planted"]);
  await rotated({ ...agent, owner: buyer, seed: generatePrivateKey() });
  expect(await tokens()).toEqual([]);
});

test("after a name is transferred back, the interim owner's key cannot reach the original endpoint", async () => {
  const { agent, makeToken, tokens, transfer } = await hostedAgent();
  await makeToken("partner");
  const borrower = await fundedSigner(network);
  await transfer(agent.owner, borrower);
  await rotated({ ...agent, owner: borrower, seed: generatePrivateKey() });
  await transfer(borrower, agent.owner);
  expect(await tokens()).toEqual([]);
  await rotated(agent);
  expect(await tokens()).toEqual(["partner"]);
});
