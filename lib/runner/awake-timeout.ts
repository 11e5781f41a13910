const TICK_MS = 250;
/** A tick that comes later than this is taken to have been slept through. */
const MAX_TICK_MS = 2000;

/** Like `setTimeout`, but time that the process spends suspended does not count. It gives a way to cancel. */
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
