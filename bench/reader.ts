// Measures one read in a new process, so that no cache is warm, and prints a `ReadMeasurement`.

import { readFileSync } from "node:fs";
import type { Identity } from "@/lib/client/agent";
import { createFileCache } from "@/lib/client/cache/file-cache";
import { connectToConsole } from "@/lib/client/chain/connection";
import { walkHistory } from "@/lib/client/history/walk";
import { Inbox } from "@/lib/client/sync/inbox";
import { isMessage } from "@/lib/client/sync/items";
import { defaultPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import { benchMessageText, type ReadMeasurement } from "./inbox-setup";
import { readSerially, walkSerially } from "./serial";
import type { RequestCounts } from "./slow-rpc";

const [task = "", url = "", file = "", cache = "", head = ""] = process.argv.slice(2);
const identities: [Identity] = JSON.parse(readFileSync(file, "utf8"));
const connection = await connectToConsole(url);
const inbox = new Inbox(connection.network, identities, { cache: createFileCache(cache), discover: true });

async function sync(): Promise<string[]> {
  await inbox.sync();
  return inbox.items().map((item) => (isMessage(item) && item.confirmed ? item.text : item.state));
}

async function walkChain(): Promise<string[]> {
  const reader = await inbox.historyReader(identities[0], defaultPolicy());
  const { transcript } = await walkHistory(reader, head as Root);
  return transcript.map(({ check, body = "" }) => (check === "matches" ? body : check));
}

const TASKS: Record<string, { before?(): Promise<unknown>; run(): Promise<string[]> }> = {
  sync: { run: sync },
  poll: { before: sync, run: sync },
  serial: { run: () => readSerially(connection, identities[0]) },
  walk: { before: sync, run: walkChain },
  "serial-walk": { run: () => walkSerially(connection, identities[0], head as Root) },
};

function heapMegabytes(): number {
  globalThis.gc?.();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 2 ** 20;
}

await TASKS[task]?.before?.();
await fetch(`${url}/count`);
const [heap, startedAt] = [heapMegabytes(), performance.now()];
const texts = (await TASKS[task]?.run()) ?? [];
const seconds = (performance.now() - startedAt) / 1000;
const wrong = texts.findIndex((text, number) => text !== benchMessageText(number));
if (wrong >= 0) throw new Error(`Message ${wrong} came out as: ${texts[wrong]}`);
const counts: RequestCounts = await (await fetch(`${url}/count`)).json();
const memory = { megabytes: heapMegabytes() - heap, peak: process.resourceUsage().maxRSS / 1024 };
console.log(
  JSON.stringify({ ...counts, ...memory, seconds, messages: texts.length } satisfies ReadMeasurement),
);
