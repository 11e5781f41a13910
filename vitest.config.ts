import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Every test file loads its imports afresh, and these packages have over a thousand modules between them.
// List each subpath of viem that the code imports, or it gets a second copy of viem's error classes.
const PREBUNDLED = [
  ...["viem", "viem/accounts", "viem/actions", "viem/chains", "viem/ens", "viem/siwe", "viem/utils"],
  ...["kysely", "uuid", "zod"],
];

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: ["{lib,components}/**/*.test.ts"],
    setupFiles: ["lib/seed.fixture.ts"],
    deps: { optimizer: { ssr: { enabled: true, include: PREBUNDLED } } },
    // More workers than cores, because many tests wait for a chain or a timer.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
