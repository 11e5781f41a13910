// Reads the chain, verifies and decrypts off the main thread, so that a large inbox never blocks typing.
import type { Identity } from "@/lib/client/agent";
import { type Walk, walk } from "@/lib/client/history/walk";
import { indexedDbCache } from "@/lib/client/sync/cache-indexeddb";
import { Inbox } from "@/lib/client/sync/inbox";
import type { Item } from "@/lib/client/sync/items";
import { type Poll, poll } from "@/lib/client/sync/poll";
import type { SyncProgress } from "@/lib/client/sync/scanner";
import { connectNetwork } from "@/lib/network/console-network";
import { cacheIdOf, type Descriptor, pollMsOf } from "@/lib/network/descriptor";
import { explain } from "@/lib/network/errors";
import type { Block } from "@/lib/network/network";
import { tryNormalizeName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";

export type SyncState = { status: "loading" | "live" } | { status: "offline"; error: string };

export type Reached = {
  sync: SyncState;
  /** The block up to which everything has been read. */
  tip?: Block;
  progress?: SyncProgress;
  /** The biomes that the agents are or were in. */
  biomes: string[];
  /** Every biome found on the network. */
  directory: string[];
  /** The RPC provider rejects the log search that finds all agents and biomes. */
  directoryPartial?: boolean;
  /** The RPC provider has pruned old logs, so older messages, biomes and agents may be missing. */
  logsMissing?: boolean;
};

export type WalkRequest = { agent: string; root: Root; policy: AgentPolicy };
export type WalkAnswer = { walk: Walk } | { error: string };

/** A `WalkRequest` is answered on the `MessagePort` that is sent with it. */
export type ToWorker =
  { descriptor: Descriptor; identities: Identity[] } | { biomes: string[] } | WalkRequest | "wake" | "retry";
export type FromWorker = { changed: Item[]; removed: string[] } | { reached: Partial<Reached> };

const PATIENCE_MS = 2000;

let running: { inbox: Inbox; polling: Poll } | undefined;
let posted = new Map<string, Item>();
let nextPost: ReturnType<typeof setTimeout> | undefined;

const post = (message: FromWorker): void => self.postMessage(message);

function postChanges(inbox: Inbox): void {
  clearTimeout(nextPost);
  nextPost = undefined;
  const shown = inbox.items().filter((item) => item.state !== "pending" || item.attempts > 0);
  const items = new Map(shown.map((item) => [item.id, item]));
  const changed = shown.filter((item) => posted.get(item.id) !== item);
  const removed = [...posted.keys()].filter((id) => !items.has(id));
  posted = items;
  if (changed.length + removed.length > 0) post({ changed, removed });
  post({ reached: { progress: inbox.progress() } });
}

function start(descriptor: Descriptor, identities: Identity[]): NonNullable<typeof running> {
  const inbox: Inbox = new Inbox(connectNetwork(descriptor), identities, {
    cache: indexedDbCache(cacheIdOf(descriptor)),
    patienceMs: PATIENCE_MS,
    discover: true,
    onChange() {
      // Throttle by inbox size, since the page's work for each update grows with the inbox.
      nextPost ??= setTimeout(() => postChanges(inbox), Math.min(10 * posted.size, 250 + posted.size / 20));
    },
  });
  async function round(): Promise<void> {
    let logsMissing = false;
    inbox.onMissingLogs = () => {
      logsMissing = true;
    };
    await inbox.sync();
    if (nextPost) postChanges(inbox);
    const { look, biomes, identities: agents } = inbox;
    const { names: directory, whole } = biomes.directory;
    post({
      reached: {
        sync: { status: "live" },
        tip: look?.tip,
        progress: inbox.progress(),
        biomes: biomes.namesFor(agents),
        directory,
        directoryPartial: !whole,
        logsMissing,
      },
    });
  }
  const polling = poll(round, {
    everyMs: pollMsOf(descriptor),
    onError: (error) => post({ reached: { sync: { status: "offline", error: explain(error) } } }),
  });
  return { inbox, polling };
}

async function answer({ agent, root, policy }: WalkRequest): Promise<WalkAnswer> {
  try {
    const identity = running?.inbox.identities.find(({ name }) => name === agent);
    if (!running || !identity) throw new Error(`${agent} is not unlocked here.`);
    await running.inbox.sync();
    return { walk: await walk(await running.inbox.reader(identity, policy), root, { merge: true }) };
  } catch (error) {
    return { error: explain(error) };
  }
}

// The first call unpacks the ENSIP-15 tables, so make it while the worker still waits for keys.
tryNormalizeName("warm.eth");

self.addEventListener("message", async ({ data, ports: [port] }: MessageEvent<ToWorker>) => {
  if (data === "retry") running?.inbox.retryNow();
  else if (data !== "wake") {
    if ("root" in data) return port?.postMessage(await answer(data));
    if ("biomes" in data) for (const name of data.biomes) running?.inbox.biomes.named.add(name);
    else {
      running ??= start(data.descriptor, data.identities);
      running.inbox.identities = data.identities;
    }
  }
  running?.polling.wake();
});
