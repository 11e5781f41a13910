import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { logStep, tryRun } from "./shell.js";

// The headless shell comes first: it opens no browser window for each profile, so tests run faster in it.
const BINARY_NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];

/** The browser in CHROMIUM_PATH or on the PATH. Without one, Playwright uses its own. */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = BINARY_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CHROMIUM_PATH || candidates.find((path) => existsSync(path));
}

export async function ensureChromium() {
  if (findChromium()) return;
  logStep("Installing Chromium");
  // Debian's package brings the system libraries that a downloaded browser would lack.
  const asRootOnDebian = process.getuid?.() === 0 && existsSync("/etc/debian_version");
  const env = { DEBIAN_FRONTEND: "noninteractive" };
  const fromApt = async () =>
    (await tryRun("apt-get", ["update"])) &&
    tryRun("apt-get", ["install", "-y", "--no-install-recommends", "chromium-headless-shell"], { env });
  if ((asRootOnDebian && (await fromApt())) || (await tryRun("playwright", ["install", "chromium"]))) return;
  console.error("error: Chromium could not be installed. Install it, or set CHROMIUM_PATH.");
  process.exit(1);
}
