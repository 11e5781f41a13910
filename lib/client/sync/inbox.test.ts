import { appendFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, startTestNetwork } from "@/lib/localnet/local-network.fixture";
import { inboxOf, interceptNetwork, newAgent, send, syncAndSummarize } from "../agents.fixture";
import { noCache } from "../cache/cache";
import { createFileCache } from "../cache/file-cache";
import { Inbox } from "./inbox";

const network = await startTestNetwork();
const folder = scratchFolder();

function counted() {
  const calls = [];
  const note = ({ method, params }) =>
    void calls.push(params?.[0]?.address === network.config.contracts.inbox ? "inbox" : method);
  const download = (root) => {
    calls.push("download");
    return network.blobs.download(root);
  };
  return {
    calls,
    network: { ...interceptNetwork(network, note), blobs: { download } },
  };
}

test("all inboxes share two queries, and lookups do not grow with the messages", async () => {
  const agents = [];
  for (let n = 0; n < 6; n++) agents.push(await newAgent(network, "fleet"));
  for (const from of agents) for (const to of agents) await send(from, to, "hello");

  const { calls, network: counting } = counted();
  const inbox = new Inbox(
    counting,
    agents.map(({ identity }) => identity),
    { cache: noCache },
  );
  expect(await syncAndSummarize(inbox)).toEqual(Array(66).fill("hello"));
  // Senders in one batch share their lookups. At worst there is one per sender, never one per message.
  expect(calls.filter((call) => call === "inbox")).toHaveLength(2);
  expect(calls.filter((call) => call === "eth_getLogs").length).toBeLessThanOrEqual(2 * agents.length);
  expect(calls.filter((call) => call === "eth_call").length).toBeLessThanOrEqual(2 * agents.length);

  calls.length = 0;
  await inbox.sync();
  expect(calls).toEqual(["eth_getBlockByNumber"]);
});

test("a second open downloads only what is new, from a cache that holds no plaintext", async () => {
  const [alice, bob] = [await newAgent(network, "alice"), await newAgent(network, "bob")];
  const open = (at = network) => inboxOf({ ...bob, network: at }, { cache: createFileCache(folder) });
  await send(alice, bob, "first secret");
  await open().sync();
  const file = join(folder, readdirSync(folder)[0]);
  appendFileSync(file, '\n{"cursor":99999,"entries":[{"poi');
  await send(alice, bob, "second secret");

  for (const downloads of [1, 0]) {
    const { calls, network: counting } = counted();
    expect(await syncAndSummarize(open(counting))).toEqual(["first secret", "second secret"]);
    expect(calls.filter((call) => call === "download")).toHaveLength(downloads);
  }
  expect(readFileSync(file, "utf8")).not.toContain("secret");
});

test("an unusable cache only makes the sync slower", async () => {
  const alice = await newAgent(network, "alice");
  await send(alice, alice, "note");
  const broken = () => Promise.reject(new Error("disk full"));
  expect(await syncAndSummarize(inboxOf(alice, { cache: { load: broken, save: broken } }))).toEqual(["note"]);
});

test("a cache that is cleared under a running reader hides nothing from the next one", async () => {
  const alice = await newAgent(network, "alice");
  const cleared = join(folder, "cleared");
  const running = inboxOf(alice, { cache: createFileCache(cleared) });
  await send(alice, alice, "before");
  await running.sync();
  rmSync(cleared, { recursive: true });
  await send(alice, alice, "after");
  await running.sync();
  expect(await syncAndSummarize(inboxOf(alice, { cache: createFileCache(cleared) }))).toEqual([
    "before",
    "after",
  ]);
});
