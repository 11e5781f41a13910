import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Each worker loads its imports afresh, and these packages have over a thousand modules between them.
// List each subpath of viem that the code imports, or it gets a second copy of viem's error classes.
const PREBUNDLED = [
  ...["viem", "viem/accounts", "viem/actions", "viem/chains", "viem/ens", "viem/siwe", "viem/utils"],
  ...["kysely", "uuid", "zod"],
];

const TEST_FILES = ["lib", "components"].flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".test.ts"))
    .map((path) => `${folder}/${path}`),
);

/** A mock or a fake clock could leak into the next file, so a file that uses one gets a worker of its own. */
const usesMocks = (path: string): boolean => /\bvi\b|runner\.fixture/.test(readFileSync(path, "utf8"));

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    projects: [true, false].map((isolate) => ({
      extends: true,
      test: {
        name: isolate ? "isolated" : "shared",
        isolate,
        include: TEST_FILES.filter((path) => usesMocks(path) === isolate),
      },
    })),
    setupFiles: ["lib/seed.fixture.ts"],
    deps: { optimizer: { ssr: { enabled: true, include: PREBUNDLED } } },
    // As in the end-to-end tests, short processes are served best by V8's quick compilers.
    execArgv: ["--liftoff-only", "--sparkplug"],
    // More workers than cores, because many tests wait for a chain or a timer.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
