import pLimit from "p-limit";
import { sleep } from "@/lib/network/retry";

const SLICE_MS = 20;

const mutex = pLimit(1);
let sliceEndsAt = 0;

/**
 * Runs CPU-bound work in call order, yielding to the event loop every `SLICE_MS`. Otherwise the network
 * responses that the newest messages need would wait behind the signature checks of all the older ones.
 */
export function runTimeSliced<T>(work: () => T | Promise<T>): Promise<T> {
  return mutex(async () => {
    if (performance.now() > sliceEndsAt) {
      await sleep(0);
      sliceEndsAt = performance.now() + SLICE_MS;
    }
    return work();
  });
}
