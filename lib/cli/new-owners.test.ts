import { encodeFunctionData, parseAbi } from "viem";
import { namehash } from "viem/ens";
import { expect, test } from "vitest";
import { inboxOf, newAgent, rotateAgent, send } from "@/lib/client/agents.fixture";
import { fundedSigner, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { findNewOwners } from "./new-owners";

const network = await startTestNetwork();

test("a new owner's first message is marked, and one after a rotation is not", async () => {
  const [alice, bob, buyer] = [
    await newAgent(network, "alice"),
    await newAgent(network, "bob"),
    await fundedSigner(network),
  ];
  await send(alice, bob, "first");
  await send(await rotateAgent(alice), bob, "rotated");
  const abi = parseAbi(["function setOwner(bytes32, address)"]);
  const data = encodeFunctionData({ abi, args: [namehash(alice.name), buyer.address] });
  await alice.owner.send({ to: network.config.contracts.ensRegistry, data });
  const successor = await newAgent(network, "", { name: alice.name, owner: buyer });
  for (const text of ["bought", "again"]) await send(successor, bob, text);
  const inbox = inboxOf(bob);
  await inbox.sync();
  const all = inbox.items();
  const found = await findNewOwners(network, { all, wanted: new Set(all) }, expect.unreachable);
  expect([...found].map(([{ text }, owner]) => [text, owner])).toEqual([
    ["bought", buyer.address.toLowerCase()],
  ]);
});
