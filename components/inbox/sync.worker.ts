// Reads the chain, verifies and decrypts away from the page, so that a large inbox never blocks typing.
import type { Identity } from "@/lib/client/agent";
import { indexedDbCache } from "@/lib/client/sync/cache-indexeddb";
import { Inbox } from "@/lib/client/sync/inbox";
import type { Item } from "@/lib/client/sync/items";
import { type Poll, poll } from "@/lib/client/sync/poll";
import { connectNetwork } from "@/lib/network/console-network";
import type { Descriptor } from "@/lib/network/descriptor";
import { explain } from "@/lib/network/errors";

export type SyncState = { status: "loading" | "live" } | { status: "offline"; error: string };

/** How far the worker has read. `biomes` are those that the agents are or were in, and `directory` all. */
export type Reached = { head: number; biomes: string[]; directory: string[] };

export type ToWorker = { descriptor: Descriptor; identities: Identity[] } | "wake";
export type FromWorker = { changed: Item[]; removed: string[] } | (Partial<Reached> & { sync: SyncState });

const POLL_MS = 1000;
const PATIENCE_MS = 2000;

let running: { inbox: Inbox; polling: Poll } | undefined;
let posted = new Map<string, Item>();

const post = (message: FromWorker): void => self.postMessage(message);

function postChanges(inbox: Inbox): void {
  const items = new Map(inbox.items().map((item) => [item.id, item]));
  const changed = [...items.values()].filter((item) => posted.get(item.id) !== item);
  const removed = [...posted.keys()].filter((id) => !items.has(id));
  posted = items;
  if (changed.length + removed.length > 0) post({ changed, removed });
}

function start(descriptor: Descriptor, identities: Identity[]): NonNullable<typeof running> {
  const inbox: Inbox = new Inbox(connectNetwork(descriptor), identities, {
    cache: indexedDbCache(descriptor.networkId),
    patienceMs: PATIENCE_MS,
    discover: true,
    onChange: () => postChanges(inbox),
  });
  async function round(): Promise<void> {
    await inbox.sync();
    const { head, biomes, identities: agents } = inbox;
    post({
      sync: { status: "live" },
      head,
      biomes: biomes.namesFor(agents),
      directory: biomes.directory.names,
    });
  }
  const polling = poll(round, {
    everyMs: POLL_MS,
    onError: (error) => post({ sync: { status: "offline", error: explain(error) } }),
  });
  return { inbox, polling };
}

self.addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  if (data !== "wake") {
    running ??= start(data.descriptor, data.identities);
    running.inbox.identities = data.identities;
  }
  running?.polling.wake();
});
