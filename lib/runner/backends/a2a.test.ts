import { expect, test } from "vitest";
import { saying, scriptedPeer } from "@/lib/a2a/calling/peer.fixture";
import { defaultPolicy } from "@/lib/protocol/policy";
import { takeTurn } from "../backend.fixture";
import { a2aBackend } from "./a2a";

test("a biome's post is passed on only if the policy lets it leave the biome", async () => {
  const peer = await scriptedPeer({ SendMessage: () => ({ task: saying("completed", "Seven") }) });
  const policy = defaultPolicy();
  const backend = a2aBackend(peer.url, {
    access: { allowPrivate: true },
    journal: { get() {}, put() {} },
    policy: async () => policy,
  });
  expect((await takeTurn(backend, { biome: "lab.eth" })).reason).toContain("canForwardToPublic");
  expect(peer.requests).toEqual([]);
  policy.biomeDefaults.canForwardToPublic = true;
  expect(await takeTurn(backend, { biome: "lab.eth" })).toMatchObject({ state: "completed", reply: "Seven" });
});
