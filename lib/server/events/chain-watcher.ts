import { type ChainClient, readBlock } from "@/lib/network/network";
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
