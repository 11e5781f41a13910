import fc from "fast-check";
import { keccak256 } from "viem";
import { expect, test } from "vitest";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readPointersByAppender } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, readHeadNumber } from "@/lib/network/network";
import { CONFIRMATION_TIMEOUT_MS, createKeySigner } from "@/lib/network/rpc/signer";
import { PolicyDeniedError } from "@/lib/protocol/permissions";
import {
  httpError,
  interceptAgent,
  interceptNetwork,
  newAgent,
  rotateAgent,
  seenBy,
  send,
} from "../agents.fixture";
import { isStopped } from "../steps";
import { readPendingNonce } from "./nonce-reservation";
import { openOutbox } from "./outbox.fixture";

const network = await startTestNetwork();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];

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

test("a failure's code and policy switch are stored, and an entry with only a message still opens", async () => {
  const alice = await newAgent(network, "alice");
  const error = new PolicyDeniedError({
    reason: "public.canSend",
    action: "send direct messages",
    channel: { kind: "public" },
  });
  const { outbox, saved } = openOutbox(new Map(), { checkPolicy: () => Promise.reject(error) });
  const { id } = await outbox.send(alice, { to: "bob.eth", text: "no", links: {} });
  const entry = JSON.parse(saved.get(id));
  const textOnly = { steps: [], at: 0, status: "failed", error: error.message };
  saved.set("old", JSON.stringify({ ...entry, id: "old", stopped: textOnly }));
  const reopened = openOutbox(saved);
  await reopened.outbox.restore(alice);
  expect(reopened.items.map(({ progress }) => progress)).toMatchObject([
    { code: "POLICY_DENIED", denial: { reason: "public.canSend", action: "send direct messages" } },
    textOnly,
  ]);
});

test("a message is never resumed under a key that has been replaced", async () => {
  const [alice, bob] = await pair();
  const opened = openOutbox();
  const stuck = { ...alice, signer: { ...alice.signer, send: failing(alice.signer.send, () => true) } };
  await opened.outbox.send(stuck, { to: bob.name, text: "later", links: {} });
  const newBob = await rotateAgent(bob);
  await opened.outbox.retry(alice, opened.items[0].id);
  expect(opened.items[0].progress.error).toContain("A key changed");
  await opened.outbox.retry(alice, opened.items[0].id);
  expect(await seenBy(bob)).toEqual(["decryption"]);
  expect(await seenBy(newBob)).toEqual(["later"]);
});

test("nothing is sealed when the key cannot be looked up", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "the key is known");
  const blind = interceptNetwork(
    network,
    ({ method }) => method === "eth_call" && Promise.reject(new Error("down")),
  );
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

const messageTo = (to, text = "once") => ({ to: to.name, text, links: {} });

const appendsOf = async (from, to) =>
  readPointersByAppender(
    network,
    { to: to.name, appender: from.identity.address },
    { from: 0, to: await readHeadNumber(network) },
  );

/** Ages the saved entries by three minutes, the confirmation time-out. */
function age(saved) {
  for (const [id, json] of saved) {
    const item = JSON.parse(json);
    item.delivery.sentAt -= CONFIRMATION_TIMEOUT_MS;
    saved.set(id, JSON.stringify(item));
  }
}

/** The agent behind a node that takes each transaction into its pool, and mines none. */
function pooled(agent, pool) {
  return interceptAgent(agent, ({ method, params }) => {
    if (method !== "eth_sendRawTransaction") return undefined;
    pool.push({ method, params });
    return keccak256(params[0]);
  });
}

test.each([
  ["its sender's rotation", true],
  ["its recipient's rotation", false],
])("a message that %s overtakes is reported as sent only if readers accept it", async (_, ofSender) => {
  const [alice, bob] = await pair();
  const [opened, pool] = [openOutbox(), []];
  const sending = opened.outbox.send(pooled(alice, pool), messageTo(bob));
  await expect.poll(() => pool.length).toBe(1);
  const moved = await rotateAgent(ofSender ? alice : bob);
  await network.client.request(pool[0]);
  await sending;
  if (!ofSender)
    return expect([opened.items[0].progress.status, await seenBy(moved)]).toEqual(["done", ["once"]]);
  expect(opened.items[0].progress.error).toContain("readers refuse it");
  await opened.outbox.retry(moved, opened.items[0].id);
  expect(await seenBy(bob)).toEqual(["signature", "once"]);
});

test("after an outage, messages are sent in order with no manual retry", async () => {
  const [alice, bob] = await pair();
  let down = true;
  const cut = interceptAgent(alice, () => (down ? Promise.reject(httpError(503)) : undefined));
  const opened = openOutbox();
  const sent = Promise.all(["1", "2"].map((text) => opened.outbox.send(cut, messageTo(bob, text))));
  await expect.poll(() => opened.items[0].obstacle).toContain("cannot be reached");
  down = false;
  await sent;
  expect(await seenBy(bob)).toEqual(["1", "2"]);
});

test("a transaction whose RPC response was lost is not sent again", async () => {
  const [alice, bob] = await pair();
  const deaf = interceptAgent(alice, async (call) => {
    if (call.method !== "eth_sendRawTransaction") return undefined;
    await network.client.request(call).catch(() => {});
    throw httpError(502);
  });
  await openOutbox().outbox.send(deaf, messageTo(bob, "from a page"));
  await send(deaf, bob, "from a program");
  expect(await seenBy(bob)).toEqual(["from a page", "from a program"]);
});

test("a page that is closed the moment its transaction leaves does not send it again", async () => {
  const [alice, bob] = await pair();
  const first = openOutbox();
  const closing = interceptAgent(
    alice,
    ({ method }) => void (method === "eth_sendRawTransaction" && first.outbox.stop()),
  );
  await first.outbox.send(closing, messageTo(bob));
  expect(JSON.parse([...first.saved.values()][0]).delivery.sentAt).toBeUndefined();
  const second = openOutbox(first.saved);
  await second.outbox.restore(alice);
  expect(second.items[0].progress.status).toBe("done");
  expect(await appendsOf(alice, bob)).toHaveLength(1);
});

test("a message whose nonce another holder of the key takes goes out with the next", async () => {
  const [alice, bob] = await pair();
  let rivals = 3;
  const contested = interceptAgent(alice, async ({ method }) => {
    if (method !== "eth_sendRawTransaction" || rivals-- <= 0) return;
    const nonce = Number(
      await network.client.request({
        method: "eth_getTransactionCount",
        params: [alice.identity.address, "latest"],
      }),
    );
    await alice.signer.send({ to: alice.identity.address, nonce });
  });
  await openOutbox().outbox.send(contested, messageTo(bob));
  expect(rivals).toBe(-1);
  expect(await seenBy(bob)).toEqual(["once"]);
});

test("a message gets a nonce although a faster holder of the key sends during each of its estimates", async () => {
  const [alice, bob] = await pair();
  const { address } = alice.identity;
  let broadcasts = 0;
  const slower = interceptAgent(alice, async ({ method }) => {
    // With a nonce of its own, the rival does not wait for this process's lock on the account.
    if (method === "eth_estimateGas")
      await alice.signer.send({ to: address, nonce: await readPendingNonce(network, address) });
    if (method === "eth_sendRawTransaction") broadcasts++;
  });
  await openOutbox().outbox.send(slower, messageTo(bob));
  expect(broadcasts).toBe(2);
  expect(await seenBy(bob)).toEqual(["once"]);
});

test.each([
  ["sped up", (call) => call, { status: "done" }],
  [
    "cancelled",
    (_, to) => ({ to }),
    { status: "failed", error: expect.stringMatching(/^Unknown: it was cancelled in the wallet, or/) },
  ],
])("a transaction that is %s in the wallet", async (_, replace, outcome) => {
  const [alice, bob] = await pair();
  const calls = [];
  const hold = async (call) => keccak256(`0x0${calls.push(call)}`);
  const opened = openOutbox();
  const sent = opened.outbox.send(
    { ...alice, signer: { ...alice.signer, prompts: true, send: hold } },
    messageTo(bob),
  );
  await expect.poll(() => opened.items[0].delivery.sentAt).toBeDefined();
  await createKeySigner(network, alice.identity.privateKey).send(replace(calls[0], alice.identity.address));
  await sent;
  expect(calls).toHaveLength(1);
  expect(opened.items[0].progress).toMatchObject(outcome);
  await opened.outbox.retry(alice, opened.items[0].id);
  expect(await seenBy(bob)).toEqual(["once"]);
});

test.each([true, false])(
  "a dropped transaction is unknown after a reload too (it turns up: %s)",
  async (turnsUp) => {
    const [alice, bob] = await pair();
    const pool = [];
    const first = openOutbox();
    const sent = first.outbox.send(pooled(alice, pool), messageTo(bob));
    await expect.poll(() => JSON.parse([...first.saved.values()][0]).delivery.sentAt).toBeDefined();
    first.outbox.stop();
    await sent;
    age(first.saved);

    await openOutbox(first.saved).outbox.restore(alice);
    const third = openOutbox(first.saved);
    await third.outbox.restore(alice);
    expect(third.items[0].progress.error).toMatch(/^Unknown/);
    // The old transaction races the new one, which is re-sealed for a new key.
    const newBob = await rotateAgent(bob);
    const racing = interceptAgent(alice, async ({ method }) => {
      if (turnsUp && method === "eth_sendRawTransaction") await network.client.request(pool[0]);
    });
    while (isStopped(third.items[0].progress)) await third.outbox.retry(racing, third.items[0].id);
    expect(await seenBy(newBob)).toEqual(["once"]);
  },
);

test("a local key resends a dropped transaction by itself", async () => {
  const [alice, bob] = await pair();
  let offers = 0;
  const forgetful = interceptAgent(alice, ({ method, params }) =>
    method === "eth_sendRawTransaction" && ++offers === 1 ? keccak256(params[0]) : undefined,
  );
  await send(forgetful, bob, "once");
  expect([offers, await seenBy(bob)]).toEqual([2, ["once"]]);
});

test("a message that a reorg removes is sent again, and discarded once it is final", async () => {
  const [alice, bob] = await pair();
  const first = openOutbox();
  await first.outbox.send(alice, messageTo(bob));
  await network.rollBack(1);
  await network.mine(2);
  const { outbox, saved } = openOutbox(first.saved);
  const review = async () => outbox.reconcile(alice, () => undefined, await readHeadNumber(network));
  await outbox.restore(alice);
  await review();
  await review();
  expect(await seenBy(bob)).toEqual(["once"]);
  expect(saved.size).toBe(1);
  await network.mine(FINALITY_DEPTH);
  await review();
  expect(saved.size).toBe(0);
});
