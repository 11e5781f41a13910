import { expect, test } from "vitest";
import { assertMayForward, assertMaySend, getReceiveDenial } from "./permissions";
import { defaultPolicy, newAgentPolicy, patchPolicy, policyForBiome } from "./policy";

const dm = { kind: "public", peer: "bob.eth" };
const lab = { kind: "biome", name: "lab.eth" };
const hall = { kind: "biome", name: "hall.eth" };
const policyWith = (patch) => patchPolicy(defaultPolicy(), patch);

test("the default policy only replies, and a new agent's may start conversations", () => {
  expect(() => assertMaySend(defaultPolicy(), dm)).toThrow("public.canStartConversations");
  expect(() => assertMaySend(defaultPolicy(), dm, { wroteFirst: true })).not.toThrow();
  expect(() => assertMaySend(newAgentPolicy(), dm)).not.toThrow();
});

test("each refusal names its switch", () => {
  const closed = policyWith({
    public: { canSend: false, canReceive: false },
    biomes: { "lab.eth": { canRead: false, canPost: false } },
  });
  expect(() => assertMaySend(closed, dm, { wroteFirst: true })).toThrow("public.canSend");
  expect(() => assertMaySend(closed, lab)).toThrow("biome.canPost");
  expect(getReceiveDenial(closed, dm).reason).toBe("public.canReceive");
  expect(getReceiveDenial(closed, lab).reason).toBe("biome.canRead");
  expect(getReceiveDenial(closed, hall)).toBeUndefined();
});

test.each([
  [dm, lab, { canForwardFromPublic: true }, "bridge.canForwardFromPublic"],
  [lab, dm, { canForwardToPublic: true }, "bridge.canForwardToPublic"],
  [lab, hall, { canBridgeToBiome: { "Hall.eth": true } }, "bridge.canBridgeToBiome"],
])("forwarding checks the right biome's switch (%#)", (from, to, allow, reason) => {
  expect(() => assertMayForward(policyWith({ biomes: { "hall.eth": allow } }), from, to)).toThrow(reason);
  expect(() => assertMayForward(policyWith({ biomes: { "lab.eth": allow } }), from, to)).not.toThrow();
});

test("patches merge, and null deletes an override", () => {
  const first = policyWith({
    biomes: { "Lab.eth": { canPost: false, canBridgeToBiome: { "a.eth": true } } },
  });
  const second = patchPolicy(first, {
    biomes: { "lab.eth": { canPost: undefined, canBridgeToBiome: { "b.eth": true } } },
  });
  expect(policyForBiome(second, "lab.eth")).toMatchObject({
    canRead: true,
    canPost: false,
    canBridgeToBiome: { "a.eth": true, "b.eth": true },
  });
  expect(patchPolicy(second, { biomes: { "lab.eth": null } })).toEqual(defaultPolicy());
});
