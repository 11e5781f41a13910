import fc from "fast-check";
import { expect, test } from "vitest";
import { testNetwork } from "@/lib/localnet/local-network.fixture";
import { newAgent, rotated, seenBy, send, through } from "../agent.fixture";
import { isStopped } from "../steps";
import { Outbox } from "./outbox";

const network = await testNetwork();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];

function openOutbox(saved = new Map()) {
  const store = {
    list: async () => [...saved.values()].map((json) => JSON.parse(json)),
    get: async (_identity, _shelf, id) => (saved.has(id) ? JSON.parse(saved.get(id)) : undefined),
    put: async (_identity, _shelf, id, value) => void saved.set(id, JSON.stringify(value)),
    delete: async (_name, _shelf, id) => void saved.delete(id),
  };
  const opened = { saved, items: [] };
  opened.outbox = new Outbox({
    permit: async () => {},
    exclusively: (_id, work) => work(),
    store,
    onChange: (items) => Object.assign(opened, { items }),
    onDelivered() {},
  });
  return opened;
}

const failing = (work, fails) => async (input) => {
  if (fails()) throw new Error("It failed.");
  return work(input);
};

test("a conversation's messages keep their order", async () => {
  const [alice, bob] = await pair();
  const { outbox } = openOutbox();
  await Promise.all(
    ["1", "2", "3", "4"].map((text) => outbox.send(alice, { to: bob.name, text, links: {} })),
  );
  expect(await seenBy(bob)).toEqual(["1", "2", "3", "4"]);
});

test("12: a message is never resumed under a key that has been replaced", async () => {
  const [alice, bob] = await pair();
  const opened = openOutbox();
  const stuck = { ...alice, signer: { ...alice.signer, send: failing(alice.signer.send, () => true) } };
  await opened.outbox.send(stuck, { to: bob.name, text: "later", links: {} });
  const newBob = await rotated(bob);
  await opened.outbox.retry(alice, opened.items[0].id);
  expect(opened.items[0].progress.error).toContain("A key changed");
  await opened.outbox.retry(alice, opened.items[0].id);
  expect(await seenBy(bob)).toEqual(["decryption"]);
  expect(await seenBy(newBob)).toEqual(["later"]);
});

test("12: nothing is sealed when the key cannot be looked up", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "the key is known");
  const blind = through(network, ({ method }) => method === "eth_call" && Promise.reject(new Error("down")));
  const stored = network.blobs.stored.size;
  await expect(send({ ...alice, network: blind }, bob, "no")).rejects.toThrow("down");
  expect(network.blobs.stored.size).toBe(stored);
});

test("whatever fails, and wherever the page is closed, a message arrives exactly once", async () => {
  const alice = await newAgent(network, "alice");
  await fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 10 }), fc.boolean(), async (faults, reloads) => {
      const bob = await newAgent(network, "bob");
      const left = [...faults];
      const fails = () => left.shift();
      const { signText, send: transmit } = alice.signer;
      const flaky = {
        ...alice,
        signer: { ...alice.signer, signText: failing(signText, fails), send: failing(transmit, fails) },
        network: { ...network, blobs: { upload: failing(network.blobs.upload, fails) } },
      };
      let opened = openOutbox();
      await opened.outbox.send(flaky, { to: bob.name, text: "once", links: {} });
      while (isStopped(opened.items[0].progress)) {
        if (reloads) opened = openOutbox(opened.saved);
        await opened.outbox.restore(flaky);
        await opened.outbox.retry(flaky, opened.items[0].id);
      }
      expect(await seenBy(bob)).toEqual(["once"]);
    }),
    { numRuns: 15 },
  );
});

test("a message that another tab has sent is not sent again", async () => {
  const [alice, bob] = await pair();
  const first = openOutbox();
  const stuck = {
    ...alice,
    signer: { ...alice.signer, signText: failing(alice.signer.signText, () => true) },
  };
  await first.outbox.send(stuck, { to: bob.name, text: "once", links: {} });
  const second = openOutbox(first.saved);
  await second.outbox.restore(alice);
  const [{ id }] = first.items;
  await first.outbox.retry(alice, id);
  await second.outbox.retry(alice, id);
  expect(await seenBy(bob)).toEqual(["once"]);
});
