/** Runs `work` once the promises that are ready now have settled, so that calls made together can be batched. */
export const afterThisTick = (work: () => void): void => void setTimeout(work);
