import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { defineConfig } from "@playwright/test";
import { findChromium } from "./scripts/chromium.js";

// The SDK keeps its cache and its outbox under the user's home, and a test run should leave nothing there.
process.env.XDG_DATA_HOME = join(import.meta.dirname, "test-results/data");
process.env.XDG_CACHE_HOME = join(import.meta.dirname, "test-results/cache");

// Node 20 leaves V8's quick compiler off, and the workers spend much of their time in code that is barely warm.
setFlagsFromString("--sparkplug");

export default defineConfig({
  testDir: "e2e",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // A test that passes only on its second try is reported as flaky, which points to a race that needs fixing.
  retries: 1,
  fullyParallel: true,
  // Much of a test is waiting, so three at once save time even on two cores.
  workers: 3,
  // These limits only catch a hang, so they leave room for a slow or busy machine.
  timeout: 300_000,
  expect: { timeout: 40_000 },
  use: {
    actionTimeout: 40_000,
    launchOptions: {
      executablePath: findChromium(),
      args: [
        // Drawing in software costs less than emulating a GPU.
        "--disable-gpu",
        // Fewer processes pass fewer messages.
        "--in-process-gpu",
        "--enable-features=NetworkServiceInProcess2,CDPScreenshotNewSurface",
        // Nothing that a page asks for can leave this machine.
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
        "--no-proxy-server",
      ],
    },
  },
});
