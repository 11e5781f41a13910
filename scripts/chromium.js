import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { announce, attempt } from "./shell.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** The browser in CHROMIUM_PATH or on the PATH. Without one, Playwright uses its own. */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CHROMIUM_PATH || candidates.find((path) => existsSync(path));
}

export function ensureChromium() {
  if (findChromium()) return;
  announce("Installing Chromium");
  // Debian's package brings the system libraries that a downloaded browser would lack.
  const asRootOnDebian = process.getuid?.() === 0 && existsSync("/etc/debian_version");
  const env = { DEBIAN_FRONTEND: "noninteractive" };
  const fromApt = () =>
    attempt("apt-get", ["update"]) &&
    attempt("apt-get", ["install", "-y", "--no-install-recommends", "chromium"], { env });
  if ((asRootOnDebian && fromApt()) || attempt("playwright", ["install", "chromium"])) return;
  console.error("error: Chromium could not be installed. Install it, or set CHROMIUM_PATH.");
  process.exit(1);
}
