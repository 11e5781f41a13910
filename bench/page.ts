// Times a cold sync in the dashboard: when the newest message appears, and typing latency meanwhile.
import { chromium, type Page } from "@playwright/test";
import { readRecipientKey } from "@/lib/network/ens/records";
import { findChromium } from "@/scripts/chromium";
import { InboxSetup, SENDER_COUNT } from "./inbox-setup";
import { median } from "./load";
import type { BenchSandbox } from "./sandbox";

const MESSAGES = 1000;
const NAME = "reader.eth";

/** In milliseconds from when the sync worker is given the keys. */
type PageTimings = { began: number; newest?: number; ended?: number; keys: number[] };

declare global {
  var marks: PageTimings;
}

/** Runs in the page, before any of the page's own code. */
const TIMING_SCRIPT = `
  marks = { keys: [] };
  const since = () => performance.now() - marks.began;
  Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      this.addEventListener("message", ({ data }) => {
        if (data.summary?.sync?.status === "live") marks.ended ??= since();
      });
    }
    postMessage(...args) {
      marks.began ??= performance.now();
      super.postMessage(...args);
    }
  };
  new MutationObserver(() => {
    if (document.querySelector("main")?.textContent.includes("Report ${MESSAGES - 1}.")) marks.newest ??= since();
  }).observe(document, { childList: true, subtree: true, characterData: true });
  addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => marks.keys.push(performance.now() - timeStamp))));
`;

export async function onboard(page: Page, url: string, name: string): Promise<void> {
  await page.goto(url);
  await page.getByRole("button", { name: "Use the built-in wallet" }).click();
  await page.getByRole("button", { name: "Unlock" }).click();
  await page.getByRole("textbox", { name: "Name", exact: true }).fill(name);
  await page.getByRole("button", { name: "Take this name" }).click();
  await page.getByRole("textbox", { name: "Message" }).waitFor();
}

export async function benchDashboardSync(sandbox: BenchSandbox): Promise<void> {
  const setup = await InboxSetup.start(sandbox);
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const first = await browser.newPage();
    await onboard(first, setup.connection.url, NAME);
    const wallet = await first.evaluate(() => localStorage.getItem("hermes.built-in-wallet") ?? "");
    await first.close();
    const publicKey = await readRecipientKey(setup.connection.network, NAME);
    const senders = await setup.createAgents("sender", SENDER_COUNT);
    await setup.fillInbox({ name: NAME, keys: { publicKey } }, senders, MESSAGES);
    const { url } = await setup.startSlowProxy();

    console.log(`The dashboard on a new device, with ${MESSAGES} messages. Times are in ms:`);
    for (let round = 0; round < 5; round++) {
      const page = await browser.newPage();
      await page.addInitScript(TIMING_SCRIPT);
      await page.addInitScript((key) => localStorage.setItem("hermes.built-in-wallet", key), wallet);
      await page.goto(`${url}/inbox/${NAME}/sender-${SENDER_COUNT - 1}.eth`);
      await page.getByRole("button", { name: "Unlock" }).click();
      await page.getByRole("textbox", { name: "Message" }).focus();
      while (!(await page.evaluate(() => marks.ended))) await page.keyboard.type("word ", { delay: 100 });
      const { newest = Number.NaN, ended = 0, keys } = await page.evaluate(() => marks);
      console.log(
        `  newest shown at ${newest.toFixed(0)} of ${ended.toFixed(0)} (${(newest / ended).toFixed(2)});` +
          ` key to paint: median ${median(keys).toFixed(0)}, worst ${Math.max(...keys).toFixed(0)}, of ${keys.length} keys`,
      );
      await page.close();
    }
  } finally {
    await browser.close();
  }
}
