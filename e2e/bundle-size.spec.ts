import { gzipSync } from "node:zlib";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";

/** The text of each script that the page has fetched so far. */
async function scriptsOf({ page }) {
  const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const scripts = [...new Set(urls)].filter((url) => new URL(url).pathname.endsWith(".js"));
  return Promise.all(scripts.map(async (url) => (await fetch(url)).text()));
}

const SCREENS = ["/", "/inbox", "/agents", "/biomes", "/tasks", "/peers", "/history", "/settings"];
const DETAILS = ["/inbox/a.eth/b.eth", "/agents/a.eth", "/biomes/a.eth", "/tasks/1", "/history/a.eth/0x"];

test("a first visit to any address shows Welcome with at most 220 KB of gzipped script", async ({
  openBrowser,
}) => {
  const user = await openBrowser();
  for (const path of [...SCREENS, ...DETAILS]) {
    await user.page.goto(path);
    await expect(user.button("Connect your own wallet")).toBeVisible();
    const bytes = (await scriptsOf(user)).reduce((sum, text) => sum + gzipSync(text).length, 0);
    expect.soft(bytes, path).toBeLessThan(220_000);
  }
});

test("a choice made before the wallet's code has loaded is carried out when it arrives", async ({
  openBrowser,
}) => {
  const user = await openBrowser();
  await user.page.goto("/");
  const choice = user.button("Use the built-in wallet");
  await expect(choice).toBeVisible();
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  await user.page.route("**/_next/static/**/*.js", (route) => held.then(() => route.continue()));
  await choice.click();
  await expect(choice).toBeDisabled();
  release();
  await expect(user.button("Unlock")).toBeVisible();
});

test("Welcome stays up while the wallet's code cannot be fetched, and then goes on", async ({
  openBrowser,
}) => {
  const user = await openBrowser();
  user.allowErrors(/Failed to load/);
  const choice = user.button("Use the built-in wallet");
  await expect(choice).toBeVisible();
  await user.page.route("**/_next/static/**/*.js", (route) => route.abort());
  await choice.click();
  await expect(user.page.getByRole("main")).toContainText("could not be fetched from the console");
  await checkScreenOnAllDisplays(user, "welcome-offline");
  await user.page.unrouteAll();
  await expect(user.button("Unlock")).toBeVisible();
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
