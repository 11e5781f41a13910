import pLimit from "p-limit";
import { sleep } from "@/lib/network/pacing";

const SLICE_MS = 20;

const turn = pLimit(1);
let sliceEndsAt = 0;

/**
 * Runs arithmetic in the order asked, with a pause now and then. Without one, the answers that the newest
 * messages wait for would queue behind the signatures of all the older ones.
 */
export function inSlices<T>(work: () => T | Promise<T>): Promise<T> {
  return turn(async () => {
    if (performance.now() > sliceEndsAt) {
      await sleep(0);
      sliceEndsAt = performance.now() + SLICE_MS;
    }
    return work();
  });
}
