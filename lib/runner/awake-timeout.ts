const TICK_MS = 250;
/** A tick that takes longer than this means that the process was suspended. */
const MAX_TICK_MS = 2000;

/** Like `setTimeout`, but time spent suspended or paused does not count. Returns a function that cancels it. */
export function setAwakeTimeout(callback: () => void, ms: number, isPaused = () => false): () => void {
  let timer: NodeJS.Timeout;
  function wait(left: number): void {
    const began = performance.now();
    function onTick(): void {
      const passed = performance.now() - began;
      wait(isPaused() ? left : left - (passed > MAX_TICK_MS ? TICK_MS : passed));
    }
    if (left > 0) timer = setTimeout(onTick, Math.min(left, TICK_MS));
    else callback();
  }
  wait(ms);
  return () => clearTimeout(timer);
}
