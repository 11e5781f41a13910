// In Node, `#tick` is this file, because there the shortest timer waits for a whole millisecond.
export const afterThisTick = (work: () => void): void => void setImmediate(work);
