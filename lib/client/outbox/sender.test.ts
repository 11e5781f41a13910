import { expect, test, vi } from "vitest";
import { startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { FINALITY_DEPTH } from "@/lib/network/network";
import { interceptAgent, newAgent, rotateAgent, seenBy } from "../agents.fixture";
import { KeyedQueue } from "../store/keyed-queue";
import { mapStore } from "../store/store.fixture";
import { Sender } from "./sender";

const network = await startTestNetwork();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];
const messageTo = (to, text = "once") => ({ to: to.name, text, links: {} });

/** A new process on a device whose storage is `disk`. */
function senderOn(disk, agent, more = {}) {
  const locks = new KeyedQueue();
  const store = mapStore(disk, { withLock: (name, work) => locks.run(name, work), ...more });
  return new Sender(agent, store, { checkPolicy: async () => {} });
}

/** Simulates a kill at the sender's `nth` write to the store. Returns whether it reached that write. */
async function killedAt(nth, disk, agent, message, options) {
  const { put, delete: remove } = mapStore(disk);
  let writes = 0;
  const dying =
    (write) =>
    (...args) =>
      ++writes >= nth ? Promise.reject(new Error("Killed")) : write(...args);
  const sender = senderOn(disk, agent, { put: dying(put), delete: dying(remove) });
  return sender.send(message, options).then(
    () => false,
    () => true,
  );
}

test.each([
  ["with an id", (n) => ({ id: `job ${n}` })],
  ["with no id", () => ({})],
])("a send %s that is killed at any of its writes, and run again, arrives once", async (_, optionsOf) => {
  const [[alice, bob], disk, texts] = [await pair(), new Map(), []];
  for (let nth = 1; ; nth++) {
    texts.push(`Message ${nth}`);
    const message = messageTo(bob, texts.at(-1));
    if (!(await killedAt(nth, disk, alice, message, optionsOf(nth)))) break;
    await senderOn(disk, alice).send(message, optionsOf(nth));
  }
  expect(texts.length).toBeGreaterThan(8);
  expect(await seenBy(bob)).toEqual(texts);
});

test("a repeat with an id gives the first root, even once its block is final, and is refused for other text", async () => {
  const [[alice, bob], disk] = [await pair(), new Map()];
  const sender = senderOn(disk, alice);
  const [first, second] = await Promise.all([1, 2].map(() => sender.send(messageTo(bob), { id: "a" })));
  await network.mine(FINALITY_DEPTH);
  const third = await senderOn(disk, await rotateAgent(alice)).send(messageTo(bob), { id: "a" });
  expect([second, third, disk.get("outbox").size]).toEqual([first, first, 0]);
  await expect(sender.send(messageTo(bob, "other"), { id: "a" })).rejects.toThrow("used for another message");
  await expect(sender.send(messageTo(bob), { id: " " })).rejects.toThrow("id must be text");
  expect(await seenBy(bob)).toEqual(["once"]);
});

test("the same text with no id is a new message once the earlier send has finished", async () => {
  const [alice, bob] = await pair();
  const sender = senderOn(new Map(), alice);
  await sender.send(messageTo(bob, "ok"));
  await Promise.all([sender.send(messageTo(bob, "ok")), sender.send(messageTo(bob, "ok"))]);
  expect(await seenBy(bob)).toEqual(["ok", "ok", "ok"]);
});

test("yesterday's interrupted send does not swallow today's", async () => {
  const [[alice, bob], disk] = [await pair(), new Map()];
  const report = () => Promise.reject(new Error("The pipe is closed"));
  await expect(senderOn(disk, alice).send(messageTo(bob), { report })).rejects.toThrow("pipe");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000, shouldAdvanceTime: true });
  await senderOn(disk, alice).send(messageTo(bob)).finally(vi.useRealTimers);
  expect(await seenBy(bob)).toEqual(["once", "once"]);
});

test("a send that failed after its transaction left is resumed, and one that failed before leaves nothing", async () => {
  const [[alice, bob], disk] = [await pair(), new Map()];
  await expect(senderOn(disk, alice).send(messageTo({ name: "nobody.eth" }), { id: "a" })).rejects.toThrow();
  expect([...disk.values()].map(({ size }) => size)).toEqual([0, 0]);
  const deaf = interceptAgent(alice, async (call) => {
    if (call.method !== "eth_sendRawTransaction") return undefined;
    await network.client.request(call);
    throw new Error("The answer was lost");
  });
  await expect(senderOn(disk, deaf).send(messageTo(bob))).rejects.toThrow();
  await senderOn(disk, alice).send(messageTo(bob));
  expect(await seenBy(bob)).toEqual(["once"]);
});

test("the next process resends what a reorg, or a restore of the blobs, has removed", async () => {
  const [[alice, bob], disk] = [await pair(), new Map()];
  await senderOn(disk, alice).send(messageTo(bob, "1"));
  const { rootHash } = await senderOn(disk, alice).send(messageTo(bob, "2"));
  await network.rollBack(2);
  network.blobs.stored.delete(rootHash);
  await senderOn(disk, alice).send(messageTo(bob, "3"));
  expect(await seenBy(bob)).toEqual(["1", "2", "3"]);
});

test("with a store that cannot be written, a send with an id is refused and one without goes out", async () => {
  const [alice, bob] = await pair();
  const sender = senderOn(new Map(), alice, { put: async () => false });
  await expect(sender.send(messageTo(bob, "no"), { id: "a" })).rejects.toThrow("cannot be saved");
  await sender.send(messageTo(bob, "yes"));
  expect(await seenBy(bob)).toEqual(["yes"]);
});
