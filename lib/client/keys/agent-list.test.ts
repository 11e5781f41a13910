import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { agentKeysOf } from "@/lib/protocol/keys";
import { mergeLists, removalOf, withAgentList, withKeyring } from "./agent-list";
import { mergeIdentities } from "./identities";
import { firstIdentity } from "./own-key";

const name = "bot.eth";
const seeds = { seed: generatePrivateKey(), formerSeeds: [] };
const imported = { name, ...(await agentKeysOf(generatePrivateKey())), formerKeys: [], formerAddresses: [] };
const derived = await firstIdentity(seeds, name);
const keyringOf = (...identities) => ({ ...seeds, identities });

test("a key that was imported before lists were kept is listed, unless another device has removed it", () => {
  const list = withKeyring({}, keyringOf(imported, { ...derived, name: "own.eth" }));
  expect(list).toEqual({ [name]: { at: 1, identity: imported } });
  const removal = { [name]: { at: 5, ...removalOf(imported) } };
  for (const merged of [mergeLists(list, removal), mergeLists(removal, list)]) {
    expect(withKeyring(merged, keyringOf(imported))).toEqual(removal);
    expect(withAgentList(keyringOf(imported), merged).identities).toEqual([]);
  }
});

test("importing again after a removal brings the agent back", () => {
  const list = mergeLists(
    { [name]: { at: 9, identity: imported } },
    { [name]: { at: 5, ...removalOf(imported) } },
  );
  expect(withAgentList(keyringOf(), list).identities).toEqual([imported]);
});

test("an agent that has moved to the seed keeps its imported key for reading, whichever is learnt first", () => {
  const moved = mergeIdentities(imported, derived);
  expect(moved).toMatchObject({ keys: derived.keys, formerKeys: [imported.keys] });
  const [before, after] = [imported, moved].map((identity) => ({ [name]: { at: 1, identity } }));
  expect(withAgentList(keyringOf(derived), before).identities).toEqual([moved]);
  expect(withAgentList(keyringOf(imported), after).identities).toEqual([moved]);
  expect([mergeLists(before, after), mergeLists(after, before)]).toEqual([after, after]);
});
