import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { agentKeysFromPrivateKey } from "@/lib/protocol/keys";
import { addKeyringToList, applyAgentList, mergeAgentLists, toRemovalEntry } from "./agent-list";
import { mergeIdentities } from "./identities";
import { firstSeedIdentity } from "./keys/seed-keys";

const name = "bot.eth";
const seeds = { seed: generatePrivateKey(), formerSeeds: [] };
const imported = {
  name,
  ...(await agentKeysFromPrivateKey(generatePrivateKey())),
  formerKeys: [],
  formerAddresses: [],
};
const derived = await firstSeedIdentity(seeds, name);
const keyringOf = (...identities) => ({ ...seeds, identities });

test("a key that was imported before lists were kept is listed, unless another device has removed it", () => {
  const list = addKeyringToList({}, keyringOf(imported, { ...derived, name: "own.eth" }));
  expect(list).toEqual({ [name]: { at: 1, identity: imported } });
  const removal = { [name]: { at: 5, ...toRemovalEntry(imported) } };
  for (const merged of [mergeAgentLists(list, removal), mergeAgentLists(removal, list)]) {
    expect(addKeyringToList(merged, keyringOf(imported))).toEqual(removal);
    expect(applyAgentList(keyringOf(imported), merged).identities).toEqual([]);
  }
});

test("importing again after a removal brings the agent back", () => {
  const list = mergeAgentLists(
    { [name]: { at: 9, identity: imported } },
    { [name]: { at: 5, ...toRemovalEntry(imported) } },
  );
  expect(applyAgentList(keyringOf(), list).identities).toEqual([imported]);
});

test("an agent that has moved to the seed keeps its imported key for reading, whichever is learnt first", () => {
  const moved = mergeIdentities(imported, derived);
  expect(moved).toMatchObject({ keys: derived.keys, formerKeys: [imported.keys] });
  const [before, after] = [imported, moved].map((identity) => ({ [name]: { at: 1, identity } }));
  expect(applyAgentList(keyringOf(derived), before).identities).toEqual([moved]);
  expect(applyAgentList(keyringOf(imported), after).identities).toEqual([moved]);
  expect([mergeAgentLists(before, after), mergeAgentLists(after, before)]).toEqual([after, after]);
});
