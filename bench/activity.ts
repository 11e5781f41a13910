// The first screen of Activity, and the page's memory, as the records grow.
import { randomBytes } from "node:crypto";
import { chromium, type Page } from "@playwright/test";
import { activityApi, MAX_TURNS_PER_SYNC } from "@/lib/api/activity";
import { sessionClient } from "@/lib/api/console-session";
import { subjectOf, type TurnSummary } from "@/lib/client/activity/turn";
import type { Identity } from "@/lib/client/agent";
import { connectToConsole } from "@/lib/client/chain/connection";
import { sealValue } from "@/lib/client/store/sealed-store";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { findChromium } from "@/scripts/chromium";
import { measureMs, median } from "./load";
import { onboard } from "./page";
import type { BenchSandbox } from "./sandbox";

const NAME = "busy.eth";
const SIZES = [10_000, 100_000];
const ROUNDS = 9;
const SCROLLED_WINDOWS = 10;

function toRecord(identity: Identity, number: number) {
  const id = randomBytes(16).toString("hex");
  const startedAt = Date.now() - 1000 * number;
  const times = { startedAt, endedAt: startedAt + 800 };
  const summary: TurnSummary = {
    ...{ id, agent: NAME, source: "message", from: "friend.eth", state: "completed", ...times },
    question: `Question ${number}. ${"Some words. ".repeat(15)}`,
    tokens: { input: 900, output: 100 },
  };
  const detail = { id, prompt: summary.question, text: "An answer. ".repeat(50), log: "", spans: [] };
  return {
    id,
    ...times,
    subject: subjectOf(id),
    version: 1,
    summary: sealValue(identity, summary),
    detail: sealValue(identity, detail),
  };
}

async function heapMib(page: Page): Promise<string> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("HeapProfiler.collectGarbage");
  return ((await devtools.send("Runtime.getHeapUsage")).usedSize / 2 ** 20).toFixed(1);
}

/** Scrolls to the end of the rows that the page keeps, and replaces them with older ones. */
async function showOlder(page: Page): Promise<void> {
  const older = page.getByRole("button", { name: "Show older" });
  while (!(await older.isVisible()))
    await page
      .getByRole("list", { name: "Activity" })
      .evaluate((list) => list.parentElement?.scrollBy(0, 1e6));
  await older.click();
}

export async function benchActivity(sandbox: BenchSandbox): Promise<void> {
  const { url } = await sandbox.startConsole();
  const { network, session } = await connectToConsole(url);
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const page = await browser.newPage();
    await onboard(page, url, NAME);
    const vault = await page.evaluate(
      () =>
        Object.entries({ ...sessionStorage, ...localStorage }).find(([key]) =>
          key.startsWith("hermes.vault."),
        )?.[1],
    );
    const identity: Required<Identity> = JSON.parse(vault).keyring.identities[0];
    const api = sessionClient(session, createKeySigner(network, identity.privateKey));
    const open = (screen: string) =>
      page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: screen }).click();

    const medians: number[] = [];
    let stored = 0;
    for (const size of SIZES) {
      await open("Settings");
      for (; stored < size; stored += MAX_TURNS_PER_SYNC) {
        const turns = Array.from({ length: MAX_TURNS_PER_SYNC }, (_, index) =>
          toRecord(identity, stored + index),
        );
        await api(activityApi.sync, { name: NAME, body: { turns, alive: [], alerts: [], handled: [] } });
      }
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        await open("Settings");
        await page.getByRole("heading", { name: "Settings" }).waitFor();
        times.push(
          await measureMs(() => open("Activity").then(() => page.getByText("Question 0.").waitFor())),
        );
      }
      medians.push(median(times));
      console.log(
        `${size} records: first screen in ${median(times).toFixed(0)} ms, heap ${await heapMib(page)} MiB`,
      );
    }
    const [small = 0, large = 0] = medians;
    console.log(`Ratio: ${(large / small).toFixed(2)}`);
    for (let window = 1; window <= SCROLLED_WINDOWS; window++) {
      await showOlder(page);
      if (window % 5 === 0 || window === 1)
        console.log(`After scrolling through ${1000 * window} rows: heap ${await heapMib(page)} MiB`);
    }
  } finally {
    await browser.close();
  }
}
