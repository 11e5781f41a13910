import fc from "fast-check";

// Property tests are repeatable. Set TEST_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });

/** The seeds of a simulation. `SIMULATIONS=200` runs more, and `TEST_SEED` picks the first. */
export const simulationSeeds = Array.from(
  { length: Number(process.env.SIMULATIONS ?? 3) },
  (_, n) => fc.readConfigureGlobal().seed + n,
);

/** A repeatable `Math.random`. */
export function randomFrom(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 20_000 });
  let at = 0;
  return () => numbers[at++ % numbers.length] / 10_000;
}
