import { gzipSync } from "node:zlib";
import { expect, test } from "./fixtures/test";

/** The text of each script that the page has fetched so far. */
async function scriptsOf({ page }) {
  const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const scripts = [...new Set(urls)].filter((url) => new URL(url).pathname.endsWith(".js"));
  return Promise.all(scripts.map(async (url) => (await fetch(url)).text()));
}

const SCREENS = ["/", "/inbox", "/agents", "/biomes", "/tasks", "/peers", "/history", "/settings"];
const DETAILS = ["/inbox/a.eth/b.eth", "/agents/a.eth", "/biomes/a.eth", "/tasks/1", "/history/a.eth/0x"];

test("no page's first load has over 450 KB of gzipped script", async ({ openBrowser }) => {
  const user = await openBrowser();
  for (const path of [...SCREENS, ...DETAILS]) {
    await user.page.goto(path);
    await expect(user.button("Connect your own wallet")).toBeVisible();
    const bytes = (await scriptsOf(user)).reduce((sum, text) => sum + gzipSync(text).length, 0);
    expect.soft(bytes, path).toBeLessThan(450_000);
  }
});

test("the editor and the graph are fetched only where they are shown", async ({ openBrowser }) => {
  const user = await (await openBrowser()).onboard("weigher.eth");
  const has = async (words) => (await scriptsOf(user)).some((text) => text.includes(words));
  const parts = {
    "Draft saved on this device": "/agents/weigher.eth?tab=anima",
    "Member graph": "/biomes/commons.hermes.eth",
  };
  for (const words of Object.keys(parts)) expect(await has(words), words).toBe(false);
  for (const [words, path] of Object.entries(parts)) {
    await user.page.goto(path);
    await expect.poll(() => has(words)).toBe(true);
  }
});
