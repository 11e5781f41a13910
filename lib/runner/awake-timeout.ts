const TICK_MS = 250;
/** A tick that takes longer than this means that the process was suspended. */
const MAX_TICK_MS = 2000;

/** Like `setTimeout`, but time spent suspended does not count. Returns a function that cancels it. */
export function setAwakeTimeout(callback: () => void, ms: number): () => void {
  let left = ms;
  let timer: NodeJS.Timeout;
  function wait(): void {
    const began = performance.now();
    timer = setTimeout(
      () => {
        const passed = performance.now() - began;
        left -= passed > MAX_TICK_MS ? TICK_MS : passed;
        if (left > 0) wait();
        else callback();
      },
      Math.min(left, TICK_MS),
    );
  }
  wait();
  return () => clearTimeout(timer);
}
