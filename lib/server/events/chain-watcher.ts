import { parsePointers } from "@/lib/network/inbox/pointers";
import { type ChainClient, readBlock } from "@/lib/network/network";
import type { MinedLog } from "@/lib/network/rpc/logs";
import type { TaskSignals } from "../tasks/signals";

/** Creates the job that announces new blocks. It asks the provider only while someone is listening. */
export function createChainWatcher(chain: ChainClient, signals: TaskSignals): () => Promise<void> {
  let last: string | undefined;
  return async () => {
    if (!signals.hasListeners("block")) return;
    // The hash also changes in a reorg. A failure counts as a change, so that readers notice an outage.
    const tip = await readBlock(chain).catch(() => undefined);
    if (tip?.hash !== last) signals.emit("block");
    last = tip?.hash;
  };
}

/** The inboxes and appenders of a block's messages, or `undefined` if the block holds anything else. */
export function findParties(chain: ChainClient, logs: MinedLog[]): string[] | undefined {
  const pointers = parsePointers(chain, logs);
  if (logs.length === 0 || pointers.length < logs.length) return undefined;
  return pointers.flatMap(({ node, appender }) => [node, appender.toLowerCase()]);
}
