import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { numberToHex } from "viem";
import { afterEach, expect, test, vi } from "vitest";
import { checkLogQueries } from "@/lib/cli/doctor/network-checks";
import { scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { readAgentNames } from "@/lib/network/ens/directory";
import { pointerId } from "@/lib/network/inbox/pointers";
import { FINALITY_DEPTH, readHeadNumber } from "@/lib/network/network";
import { MissingLogsError } from "@/lib/network/provider/log-retention";
import { listMemberBiomes } from "@/lib/sdk/biomes";
import { ensureRegistered } from "@/lib/sdk/register";
import {
  httpError,
  inboxOf,
  interceptNetwork,
  newAgent,
  newBiome,
  nodeError,
  send,
  syncAndSummarize,
} from "../agents.fixture";
import { createFileCache } from "../cache/file-cache";

const network = await startTestNetwork();
const [alice, bob, carol] = [
  await newAgent(network, "alice"),
  await newAgent(network, "bob"),
  await newAgent(network, "carol"),
];
const biome = await newBiome(alice, [bob, carol]);
const busyBlock = await readHeadNumber(network);
await send(alice, bob, "old");
await biome.post(carol, "old post");
await biome.change({ remove: [carol] });
const quietBlock = (await readHeadNumber(network)) + 1;
await network.mine(2 * FINALITY_DEPTH);
const horizon = await readHeadNumber(network);
await send(alice, bob, "new");
const ALL = ["old", "new", "old post"];

afterEach(() => void vi.useRealTimers());
const later = () => vi.setSystemTime(Date.now() + 600_000);

const answer = (call, filter) =>
  network.client.request({ ...call, params: [{ ...call.params[0], ...filter }] });
const refusing = (error) => () => Promise.reject(error);
const PROVIDERS = {
  "gives []": () => [],
  "leaves old logs out": (call) =>
    Number(call.params[0].toBlock) < horizon ? [] : answer(call, { fromBlock: numberToHex(horizon) }),
  "wants a token": refusing(nodeError(-32602, "Archive requests require a personal token.")),
  "has expired its history": refusing(nodeError(4444, "pruned history unavailable")),
  "answers 403": refusing(httpError(403)),
};

/** A provider that answers queries that begin before the horizon with `old`, until `keepsAll` is set. */
function provider(old, { fromBlock = 0, needsAddress = false } = {}) {
  const state = { keepsAll: !old, calls: [] };
  const behind = interceptNetwork({ ...network, config: { ...network.config, fromBlock } }, (call) => {
    state.calls.push(call);
    if (call.method !== "eth_getLogs") return undefined;
    if (needsAddress && !call.params[0].address) throw nodeError(-32701, "Please specify an address");
    return !state.keepsAll && Number(call.params[0].fromBlock) < horizon ? old(call) : undefined;
  });
  return Object.assign(state, { network: behind, bob: { ...bob, network: behind } });
}

test.each(Object.keys(PROVIDERS))("a provider that %s is noticed, and no gap is cached", async (kind) => {
  const pruned = provider(PROVIDERS[kind]);
  const cache = createFileCache(scratchFolder());
  const inbox = inboxOf(pruned.bob, { cache, discover: true });
  await expect(inbox.sync()).rejects.toThrow(MissingLogsError);
  await expect(checkLogQueries(pruned.network)).rejects.toThrow("dropped old logs");
  await expect(listMemberBiomes(pruned.bob)).rejects.toThrow(MissingLogsError);
  expect(await readAgentNames(pruned.network)).toEqual([]);
  expect(await syncAndSummarize(inboxOf(bob, { cache, discover: true }))).toEqual(ALL);

  // A reader with `onMissingLogs` keeps going, and catches up by itself.
  inbox.onMissingLogs = vi.fn();
  expect(await syncAndSummarize(inbox)).toEqual(kind === "gives []" ? [] : ["new"]);
  pruned.keepsAll = true;
  later();
  expect(await syncAndSummarize(inbox)).toEqual(ALL);
  expect(inbox.onMissingLogs).toHaveBeenCalledOnce();
  expect(await readAgentNames(pruned.network)).toContain(alice.name);
});

const STARTS = [
  ["block 0", 0],
  ["a block with logs", busyBlock],
  ["an empty stretch", quietBlock],
];

test.each(STARTS)(
  "on a network that starts at %s, only a provider with a gap is reported",
  async (_, fromBlock) => {
    const head = await readHeadNumber(network);
    for (const needsAddress of [false, true]) {
      for (const old of [undefined, ...Object.values(PROVIDERS)]) {
        const { network: chain } = provider(old, { fromBlock, needsAddress });
        expect((await chain.retention.check(chain, head)) !== undefined).toBe(old !== undefined);
      }
    }
  },
);

test.each([
  [0, 1],
  [busyBlock, 2],
])("from block %i, the check costs %i requests at first, and then one", async (fromBlock, requests) => {
  const { network: chain, calls } = provider(undefined, { fromBlock });
  const head = await readHeadNumber(network);
  await chain.retention.check(chain, head);
  expect(calls).toHaveLength(requests);
  await chain.retention.check(chain, head);
  expect(calls).toHaveLength(requests + 1);
});

test("an outage is not mistaken for pruned logs", async () => {
  for (const error of [httpError(502), nodeError(-32601, "The method eth_getLogs is not available")]) {
    const down = interceptNetwork(network, ({ method }) =>
      method === "eth_getLogs" ? Promise.reject(error) : undefined,
    );
    await expect(inboxOf({ ...bob, network: down }).sync()).rejects.not.toThrow(MissingLogsError);
    expect(down.retention.missing).toBeUndefined();
  }
});

test("a post whose biome's past cannot be read is pending, not refused", async () => {
  const behind = interceptNetwork(network, (call) =>
    call.method === "eth_getLogs" && call.params[0].address !== network.config.contracts.inbox
      ? []
      : undefined,
  );
  const inbox = inboxOf({ ...bob, network: behind });
  inbox.onMissingLogs = () => {};
  inbox.biomes.named.add(biome.name);
  expect(await syncAndSummarize(inbox)).toEqual(["old", "new", "pending"]);
});

test("a published key is not replaced while the earlier ones cannot be seen", async () => {
  const { network: pruned } = provider(PROVIDERS["gives []"]);
  const registrant = { network: pruned, signer: carol.owner, writer: carol.owner, name: carol.name };
  await expect(ensureRegistered(registrant, { replaceKeys: true })).rejects.toThrow(MissingLogsError);
});

test("a whole cache is still shown, and kept, while the provider has a gap", async () => {
  const cache = createFileCache(scratchFolder());
  await syncAndSummarize(inboxOf(bob, { cache }));
  const inbox = inboxOf(provider(PROVIDERS["gives []"]).bob, { cache });
  inbox.onMissingLogs = () => {};
  expect(await syncAndSummarize(inbox)).toEqual(["old", "new"]);
  const whole = provider();
  expect(await syncAndSummarize(inboxOf(whole.bob, { cache }))).toEqual(["old", "new"]);
  const scans = whole.calls.filter(({ params }) => params?.[0]?.address === network.config.contracts.inbox);
  expect(Math.min(...scans.map(({ params }) => Number(params[0].fromBlock)))).toBeGreaterThan(quietBlock);
});

test("the gaps and refusals in a cache of version 0.1 are read again, and its messages are kept", async () => {
  const folder = scratchFolder();
  await syncAndSummarize(inboxOf(bob, { cache: createFileCache(folder), discover: true }));
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl"))) {
    const lines = readFileSync(join(folder, file), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const { pointer, verdict } = lines.findLast((line) => line.pointer?.block > horizon) ?? lines[0];
    const refused = { state: "refused", reason: "membership", detail: "" };
    const old = [
      { pointer, verdict: file.startsWith("biome") ? refused : verdict },
      {
        from: 0,
        to: horizon - FINALITY_DEPTH,
        pointers: file.startsWith("biome") ? [pointerId(pointer)] : [],
      },
    ];
    writeFileSync(join(folder, file), old.map((line) => JSON.stringify(line)).join("\n"));
    if (!file.startsWith("biome")) network.blobs.stored.delete(pointer.root);
  }
  expect(await syncAndSummarize(inboxOf(bob, { cache: createFileCache(folder), discover: true }))).toEqual(
    ALL,
  );
});
