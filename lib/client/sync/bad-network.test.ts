import { numberToHex, zeroHash } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { expect, test } from "vitest";
import { fundedSigner, scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, readHeadNumber } from "@/lib/network/network";
import {
  httpError,
  inboxOf,
  interceptNetwork,
  newAgent,
  nodeError,
  rotateAgent,
  send,
  syncAndSummarize,
} from "../agents.fixture";
import { createFileCache } from "../cache/file-cache";

const network = await startTestNetwork();
const folder = scratchFolder();
const pair = async () => [await newAgent(network, "alice"), await newAgent(network, "bob")];

/** The chain with `more` empty blocks on top, through a provider where `refuse` can fail any call. */
async function stretched(more, refuse) {
  const head = await readHeadNumber(network);
  const asked = [];
  const provider = interceptNetwork(network, async ({ method, params }) => {
    if (method === "eth_getBlockByNumber") return { number: numberToHex(head + more), hash: zeroHash };
    if (method !== "eth_getLogs") return undefined;
    const [from, to] = [Number(params[0].fromBlock), Number(params[0].toBlock)];
    asked.push({ from, to });
    const toBlock = numberToHex(Math.min(to, head));
    const logs =
      from > head ? [] : await network.client.request({ method, params: [{ ...params[0], toBlock }] });
    const refusal = refuse(to - from + 1, logs.length);
    if (refusal) throw refusal;
    return logs;
  });
  return { provider, asked };
}

test.each([
  [10, nodeError(-32600, "On the free plan you can ask for a 10 block range")],
  [100, nodeError(35, "ranges over 10000 blocks are not supported")],
  [1000, nodeError(-32005, "Log response size exceeded. The most is 1,000 blocks")],
  [3000, nodeError(-32062, "Block range is too large")],
  [10_000, httpError(413)],
  [50_000, nodeError(-32701, "exceed maximum block range: 50000")],
])("it adapts to a limit of %i blocks, with few queries wasted", async (limit, error) => {
  const [alice, bob] = await pair();
  await send(alice, bob, "old");
  const { provider, asked } = await stretched(100 * limit, (blocks) => blocks > limit && error);
  expect(await syncAndSummarize(inboxOf({ ...bob, network: provider }))).toEqual(["old"]);
  // Four filters cover the chain, and a range found by halving may be half the limit.
  const needed = (4 * (100 * limit + (await readHeadNumber(network)))) / limit;
  expect(asked.length).toBeLessThan(3.5 * needed);
});

test("it adapts to a limit on results", async () => {
  const [alice, bob] = await pair();
  const texts = Array.from({ length: 12 }, (_, n) => `${n}`);
  for (const text of texts) await send(alice, bob, text);
  const tooMany = nodeError(-32005, "query returned more than 10000 results");
  const { provider } = await stretched(50_000, (_, results) => results > 4 && tooMany);
  expect(await syncAndSummarize(inboxOf({ ...bob, network: provider }))).toEqual(texts);
});

test("a 429 pauses all calls for as long as the provider asks, and narrows no query", async () => {
  const [alice, bob] = await pair();
  await send(alice, bob, "hello");
  const calls = [];
  const limited = interceptNetwork(network, ({ method }) => {
    if (method === "eth_getLogs" && calls.push(Date.now()) <= 2) throw httpError(429, { "retry-after": "1" });
  });
  expect(await syncAndSummarize(inboxOf({ ...bob, network: limited }))).toEqual(["hello"]);
  // Two for the inbox and two for the sender, each pair with a check for old logs, and the two that are repeated.
  expect(calls).toHaveLength(8);
  expect(calls[3] - calls[0]).toBeGreaterThanOrEqual(1000);
});

test("a reorg removes its messages, for a running reader and a closed one", async () => {
  const [alice, bob] = await pair();
  const open = () => inboxOf(bob, { cache: createFileCache(folder) });
  const running = open();
  await send(alice, bob, "stays");
  await send(alice, bob, "goes");
  expect(await syncAndSummarize(running)).toEqual(["stays", "goes"]);
  await network.rollBack(1);
  await send(alice, bob, "takes its place");
  expect(await syncAndSummarize(open())).toEqual(["stays", "takes its place"]);
  expect(await syncAndSummarize(running)).toEqual(["stays", "takes its place"]);
  await network.rollBack(1);
  expect(await syncAndSummarize(running)).toEqual(["stays"]);
  await network.mine(2 * FINALITY_DEPTH);
  expect([await syncAndSummarize(running), await syncAndSummarize(open())]).toEqual([["stays"], ["stays"]]);
});

test("a reorganisation of final blocks is noticed too, by a running reader and a closed one", async () => {
  const [alice, bob] = await pair();
  const closedCache = createFileCache(scratchFolder());
  const open = () => inboxOf(bob, { cache: closedCache });
  const running = inboxOf(bob);
  await send(alice, bob, "stays");
  const snapshot = await network.client.request({ method: "evm_snapshot" });
  await send(await rotateAgent(alice), bob, "goes");
  await network.mine(FINALITY_DEPTH + 5);
  for (const inbox of [running, open()]) expect(await syncAndSummarize(inbox)).toEqual(["stays", "goes"]);
  await network.client.request({ method: "evm_revert", params: [snapshot] });
  await send(alice, bob, "takes its place");
  await network.mine(FINALITY_DEPTH + 20);
  for (const inbox of [running, open(), open()])
    expect(await syncAndSummarize(inbox)).toEqual(["stays", "takes its place"]);
});

test("a reorg undoes a change of keys too", async () => {
  const [alice, bob] = await pair();
  const inbox = inboxOf(bob);
  const before = await readHeadNumber(network);
  await send(await rotateAgent(alice), bob, "with new keys");
  expect(await syncAndSummarize(inbox)).toEqual(["with new keys"]);
  await network.rollBack((await readHeadNumber(network)) - before);
  await network.mine(5);
  await send(alice, bob, "with the old ones");
  expect(await syncAndSummarize(inbox)).toEqual(["with the old ones"]);
});

test("no message is refused because a node omits a change of keys", async () => {
  const [alice, bob] = await pair();
  const toBlock = numberToHex(await readHeadNumber(network));
  await send(await rotateAgent(alice), bob, "with new keys");
  let lags = true;
  const lagging = interceptNetwork(network, ({ method, params }) => {
    if (!lags || method !== "eth_getLogs" || params[0].address === network.config.contracts.inbox)
      return undefined;
    return network.client.request({ method, params: [{ ...params[0], toBlock }] });
  });
  const inbox = inboxOf({ ...bob, network: lagging });
  expect(await syncAndSummarize(inbox)).toEqual(["pending"]);
  lags = false;
  inbox.retryNow();
  expect(await syncAndSummarize(inbox)).toEqual(["with new keys"]);
});

test("a flood of junk neither hides a message nor is fetched again at each poll", async () => {
  const [alice, bob] = await pair();
  const real = await send(alice, bob, "real");
  const flooder = await fundedSigner(network);
  for (let n = 0; n < 300; n++) {
    const root = n % 2 ? generatePrivateKey() : await network.blobs.upload(Uint8Array.of(1, n, n >> 8, 1));
    await flooder.send(buildAppendCall(network, bob.name, root));
  }
  const downloads = [];
  const download = (root) => downloads.push(root) && network.blobs.download(root);
  let now = 0;
  const inbox = inboxOf({ ...bob, network: { ...network, blobs: { download } } }, { now: () => now });
  expect(await syncAndSummarize(inbox)).toContain("real");
  expect(downloads.indexOf(real.root)).toBeLessThanOrEqual(16);
  expect(downloads).toHaveLength(301);
  for (now = 1000; now <= 60_000; now += 1000) await inbox.sync();
  // A minute of polls costs less than the flood did once.
  expect(downloads.length - 301).toBeLessThan(300);
}, 180_000);

test("the newest are checked first, and progress is counted", async () => {
  const [alice, bob] = await pair();
  const roots = [];
  for (const text of ["1", "2", "3"]) roots.push((await send(alice, bob, text)).root);
  const [downloads, progress] = [[], []];
  const download = (root) => downloads.push(root) && network.blobs.download(root);
  const onChange = () => progress.push(inbox.progress()?.checked);
  const inbox = inboxOf({ ...bob, network: { ...network, blobs: { download } } }, { onChange });
  await inbox.sync();
  expect(downloads).toEqual(roots.toReversed());
  expect([...new Set(progress)]).toEqual([undefined, 0, 1, 2, 3]);
});
