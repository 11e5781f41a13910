import { expect, test } from "vitest";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readHeadNumber } from "@/lib/network/network";
import { httpError, interceptAgent, newAgent, newBiome, seenBy } from "../agents.fixture";
import { openOutbox } from "./outbox.fixture";

const network = await startTestNetwork();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];
const messageTo = (to) => ({ to: to.name, text: "once", links: {} });

const withUpload = (agent, upload) => ({
  ...agent,
  network: { ...network, blobs: { ...network.blobs, upload } },
});

test.each(["this", "another"])(
  "a message that %s tab discards at the last moment is not sent",
  async (tab) => {
    const [alice, bob] = await pair();
    const first = openOutbox();
    const hesitant = interceptAgent(alice, async ({ method }) => {
      if (method !== "eth_getTransactionCount") return;
      if (tab === "this") await first.outbox.discard(alice, first.items[0].id);
      else first.saved.clear();
    });
    await first.outbox.send(hesitant, messageTo(bob));
    expect([await seenBy(bob), first.items, first.saved.size]).toEqual([[], [], 0]);
  },
);

test("a policy that changes while the network is down is obeyed", async () => {
  const [alice, bob] = await pair();
  let allowed = true;
  const opened = openOutbox(new Map(), {
    checkPolicy: () => (allowed ? Promise.resolve() : Promise.reject(new Error("Denied"))),
  });
  const interrupted = withUpload(alice, async (bytes) => {
    if (!allowed) return network.blobs.upload(bytes);
    allowed = false;
    throw httpError(503);
  });
  await opened.outbox.send(interrupted, messageTo(bob));
  expect([opened.items[0].progress.error, await seenBy(bob)]).toEqual(["Denied", []]);
});

test("a post that is resumed after a removal is not even uploaded", async () => {
  const [alice, bob] = await pair();
  const biome = await newBiome(alice, [bob]);
  const opened = openOutbox();
  await opened.outbox.send(
    withUpload(alice, () => Promise.reject(new Error("No"))),
    { ...messageTo(biome), biome: true },
  );
  await biome.change({ remove: [bob] });
  const stored = network.blobs.stored.size;
  await opened.outbox.retry(alice, opened.items[0].id);
  expect([opened.items[0].progress.error, network.blobs.stored.size]).toEqual([
    expect.stringContaining("A key changed"),
    stored,
  ]);
});

test("without shared locks, no tab resumes another tab's message", async () => {
  const [alice, bob] = await pair();
  const first = openOutbox(new Map(), { locksAreShared: false });
  const watched = withUpload(alice, async (bytes) => {
    await openOutbox(first.saved, { locksAreShared: false }).outbox.restore(alice);
    return network.blobs.upload(bytes);
  });
  await first.outbox.send(watched, messageTo(bob));
  expect(await seenBy(bob)).toEqual(["once"]);
});

test("a store that fills up leaves no copy that would be sent again", async () => {
  const [alice, bob] = await pair();
  const saved = new Map();
  saved.set = (id, json) => {
    if (json.includes("sealed")) throw new Error("The quota is exceeded.");
    return Map.prototype.set.call(saved, id, json);
  };
  await openOutbox(saved).outbox.send(alice, messageTo(bob));
  await openOutbox(saved).outbox.restore(alice);
  expect(await seenBy(bob)).toEqual(["once"]);
});

test("a reorganisation that frees an earlier nonce too strands no message", async () => {
  const [alice, bob] = await pair();
  const { outbox } = openOutbox();
  await alice.signer.send({ to: bob.identity.address });
  await outbox.send(alice, messageTo(bob));
  await network.rollBack(2);
  await outbox.reconcile(alice, () => undefined, await readHeadNumber(network));
  expect(await seenBy(bob)).toEqual(["once"]);
});
