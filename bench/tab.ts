import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { chromium, type Page } from "@playwright/test";
import { findChromium } from "@/scripts/chromium";
import { startCountingProxy } from "./counting-proxy";
import { onboard } from "./page";
import type { BenchSandbox } from "./sandbox";

/** A tab counts as idle after a minute. */
const SETTLE_MS = 70_000;
/** Long enough to include the refresh that comes with each new event stream. */
const MINUTES = 10;
const SCREENS = ["/", "/inbox", "/agents", "/biomes", "/activity", "/settings"];

async function withBrowser(work: (newPage: () => Promise<Page>) => Promise<void>): Promise<void> {
  const browser = await chromium.launch({ executablePath: findChromium() });
  await work(async () => (await browser.newContext()).newPage()).finally(() => browser.close());
}

async function measureScriptKb(page: Page): Promise<string> {
  await page.waitForLoadState("load");
  await sleep(2000);
  const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const scripts = [...new Set(urls)].filter((url) => new URL(url).pathname.endsWith(".js"));
  const sizes = await Promise.all(
    scripts.map(async (url) => gzipSync(await (await fetch(url)).text()).length),
  );
  return `${(sizes.reduce((sum, size) => sum + size, 0) / 1000).toFixed(0).padStart(6)} KB`;
}

export async function benchPageWeight(sandbox: BenchSandbox): Promise<void> {
  const { url } = await sandbox.startConsole();
  await withBrowser(async (newPage) => {
    const page = await newPage();
    await page.goto(url);
    await page.getByRole("button", { name: "Connect your own wallet" }).waitFor();
    console.log(`Gzipped script:\n  ${"Welcome".padEnd(30)}${await measureScriptKb(page)}`);
    await onboard(page, url, "weigher.eth");
    for (const path of SCREENS) {
      await page.goto(url + path);
      console.log(`  ${path.padEnd(30)}${await measureScriptKb(page)}`);
    }
  });
}

export async function benchIdleTab(sandbox: BenchSandbox): Promise<void> {
  const { url } = await sandbox.startConsole();
  await withBrowser(async (newPage) => {
    const proxies = [];
    for (const [index, path] of SCREENS.entries()) {
      const [proxy, page] = [await startCountingProxy(url), await newPage()];
      await onboard(page, proxy.url, `idler-${index}.eth`);
      await page.goto(proxy.url + path);
      proxies.push(proxy);
    }
    await sleep(SETTLE_MS);
    for (const proxy of proxies) proxy.paths = [];
    await sleep(MINUTES * 60_000);
    console.log(`Requests a minute from a visible, idle tab, over ${MINUTES} minutes:`);
    for (const [index, { paths }] of proxies.entries())
      console.log(`  ${SCREENS[index]?.padEnd(30)}${(paths.length / MINUTES).toFixed(1).padStart(6)}`);
  });
}
