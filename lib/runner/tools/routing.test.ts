import { expect, test } from "vitest";
import { newAgentPolicy, patchPolicy } from "@/lib/protocol/policy";
import { chooseRoute } from "./routing";

const biome = (name, ...members) => [name, { name, members: ["me.eth", ...members].map((ens) => ({ ens })) }];
const consents = {
  "friend.eth": "accepted",
  "team.eth": "accepted",
  "lab.eth": "accepted",
  "rude.eth": "blocked",
};
const open = { biomes: { "team.eth": { canForwardFromPublic: true, canForwardToPublic: true } } };

function outcome(to, turn, patch = {}) {
  try {
    return chooseRoute(to, {
      self: "me.eth",
      rules: { policy: patchPolicy(newAgentPolicy(), patch), consentOf: (name) => consents[name] },
      biomes: new Map([biome("team.eth", "mate.eth", "rude.eth"), biome("lab.eth")]),
      peers: [{ name: "Search" }],
      turn,
    }).via;
  } catch (error) {
    return error.reason ?? error.code;
  }
}

const [direct, post] = [{ from: "friend.eth" }, { from: "mate.eth", biome: "team.eth" }];

test.each([
  [" @Friend.eth ", direct, "inbox"],
  ["search", direct, "a2a"],
  ["stranger.eth", direct, "ASK_REFUSED"],
  ["http://127.0.0.1:1/", direct, "ASK_REFUSED"],
  ["me.eth", post, "ASK_REFUSED"],
  ["mate.eth", direct, "ASK_REFUSED"],
  ["mate.eth", post, "feed"],
  ["rude.eth", post, "ASK_REFUSED"],
  ["friend.eth", post, "bridge.canForwardToPublic"],
  ["search", post, "bridge.canForwardToPublic"],
  ["lab.eth", post, "bridge.canBridgeToBiome"],
  ["team.eth", direct, "bridge.canForwardFromPublic"],
  ["team.eth", { from: "mate.eth" }, "team"],
  ["team.eth", { from: "mate.eth", reach: ["team.eth"] }, "bridge.canForwardFromPublic"],
  ["team.eth", { from: "mate.eth", depth: 1 }, "bridge.canForwardFromPublic"],
  ["team.eth", undefined, "team"],
  ["friend.eth", { reach: [] }, "ASK_REFUSED"],
  ["search", { reach: ["friend.eth"] }, "ASK_REFUSED"],
  ["search", { reach: ["search"] }, "a2a"],
  ["stranger.eth", { reach: ["stranger.eth"] }, "ASK_REFUSED"],
  ["mate.eth", { ...post, reach: ["team.eth"] }, "feed"],
  ["mate.eth", { ...post, reach: [] }, "ASK_REFUSED"],
])("by default, asking %s in the turn %j gives %s", (to, turn, expected) => {
  expect(outcome(to, turn)).toBe(expected);
});

test("the policy's forwarding switches open the way in and out of a biome", () => {
  expect([outcome("team.eth", direct, open), outcome("friend.eth", post, open)]).toEqual(["team", "inbox"]);
});

test("a question may leave a biome only if its answer may come in", () => {
  const oneWay = { biomes: { "team.eth": { canForwardToPublic: true } } };
  expect(outcome("friend.eth", post, oneWay)).toBe("bridge.canForwardFromPublic");
});
