// Reads the chain, verifies and decrypts off the main thread, so that a large inbox never blocks typing.

import "@/instrumentation-client";
import { connectConsoleNetwork } from "@/lib/api/console-network";
import type { Identity } from "@/lib/client/agent";
import { openIndexedDbCache } from "@/lib/client/cache/indexeddb-cache";
import { type WalkResult, walkHistory } from "@/lib/client/history/walk";
import { Inbox } from "@/lib/client/sync/inbox";
import { type InboxItem, isDueSoon } from "@/lib/client/sync/items";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import type { SyncProgress } from "@/lib/client/sync/scanner";
import { getBlockPollMs, getChainCacheId, type NetworkDescriptor } from "@/lib/network/config";
import { formatError } from "@/lib/network/errors";
import type { BlockRef } from "@/lib/network/network";
import { sleep } from "@/lib/network/retry";
import { tryNormalizeName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";

export type SyncConnection = { status: "loading" | "live" } | { status: "offline"; error: string };

export type SyncSummary = {
  sync: SyncConnection;
  /** The block up to which everything has been read. */
  tip?: BlockRef;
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
export type WalkResponse = { walk: WalkResult } | { error: string };

/** A `WalkRequest` is answered on the `MessagePort` that is sent with it. */
export type SyncWorkerRequest =
  | { descriptor: NetworkDescriptor; identities: Identity[] }
  | { biomes: string[] }
  /** Whether the page will wake the worker at each block. */
  | { isStreaming: boolean }
  | { block: { parties: string[] | undefined } }
  | WalkRequest
  | "wake"
  | "retry";
export type SyncWorkerEvent = { changed: InboxItem[]; removed: string[] } | { summary: Partial<SyncSummary> };

const STALL_TIMEOUT_MS = 2000;
/** Syncs with no `quietMs` between them for `afterMs` are a flood. */
const FLOOD = { quietMs: 50, afterMs: 1000, pauseMs: 400 };

let running: { inbox: Inbox; polling: Poller } | undefined;
let isStreaming = false;
let posted = new Map<string, InboxItem>();
let postTimer: ReturnType<typeof setTimeout> | undefined;

const post = (message: SyncWorkerEvent): void => self.postMessage(message);

function postChanges(inbox: Inbox): void {
  clearTimeout(postTimer);
  postTimer = undefined;
  const shown = inbox.items().filter((item) => item.state !== "pending" || item.attempts > 0);
  const items = new Map(shown.map((item) => [item.id, item]));
  const changed = shown.filter((item) => posted.get(item.id) !== item);
  const removed = [...posted.keys()].filter((id) => !items.has(id));
  posted = items;
  if (changed.length + removed.length > 0) post({ changed, removed });
  post({ summary: { progress: inbox.progress() } });
}

function start(descriptor: NetworkDescriptor, identities: Identity[]): NonNullable<typeof running> {
  const inbox: Inbox = new Inbox(connectConsoleNetwork(descriptor), identities, {
    cache: openIndexedDbCache(getChainCacheId(descriptor)),
    stallTimeoutMs: STALL_TIMEOUT_MS,
    discover: true,
    onChange() {
      // Throttle by inbox size, since the page's work for each update grows with the inbox.
      postTimer ??= setTimeout(() => postChanges(inbox), Math.min(10 * posted.size, 250 + posted.size / 20));
    },
  });
  async function syncOnce(): Promise<void> {
    let logsMissing = false;
    inbox.onMissingLogs = () => {
      logsMissing = true;
    };
    await inbox.sync();
    if (postTimer) postChanges(inbox);
    const { snapshot, biomes, identities: agents } = inbox;
    const { names: directory, complete } = biomes.directory;
    post({
      summary: {
        sync: { status: "live" },
        tip: snapshot?.tip,
        progress: inbox.progress(),
        biomes: biomes.namesFor(agents),
        directory,
        directoryPartial: !complete,
        logsMissing,
      },
    });
  }
  let [busySince, lastEndedAt] = [0, 0];
  /** A message is shown at once. Under a flood of them, the page gets pauses in which to stay responsive. */
  async function syncWithPauses(): Promise<void> {
    if (performance.now() - lastEndedAt > FLOOD.quietMs) busySince = performance.now();
    else if (performance.now() - busySince > FLOOD.afterMs) await sleep(FLOOD.pauseMs);
    await syncOnce();
    lastEndedAt = performance.now();
  }
  const polling = startPolling(syncWithPauses, {
    everyMs: getBlockPollMs(descriptor),
    canWait: () => isStreaming && !inbox.items().some(isDueSoon),
    onError: (error) => post({ summary: { sync: { status: "offline", error: formatError(error) } } }),
  });
  return { inbox, polling };
}

async function handleWalk({ agent, root, policy }: WalkRequest): Promise<WalkResponse> {
  try {
    const identity = running?.inbox.identities.find(({ name }) => name === agent);
    if (!running || !identity) throw new Error(`${agent} is not unlocked here.`);
    await running.inbox.sync();
    const reader = await running.inbox.historyReader(identity, policy);
    return { walk: await walkHistory(reader, root, { merge: true }) };
  } catch (error) {
    return { error: formatError(error) };
  }
}

// The first call unpacks the ENSIP-15 tables, so make it while the worker still waits for keys.
tryNormalizeName("warm.eth");

self.addEventListener("message", async ({ data, ports: [port] }: MessageEvent<SyncWorkerRequest>) => {
  if (data === "retry") running?.inbox.retryNow();
  else if (data !== "wake") {
    if ("root" in data) return port?.postMessage(await handleWalk(data));
    if ("block" in data) {
      if (!running?.inbox.concerns(data.block.parties)) return;
    } else if ("isStreaming" in data) isStreaming = data.isStreaming;
    else if ("biomes" in data) for (const name of data.biomes) running?.inbox.biomes.named.add(name);
    else {
      running ??= start(data.descriptor, data.identities);
      running.inbox.identities = data.identities;
    }
  }
  running?.polling.wake();
});
