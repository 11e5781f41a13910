// Checks that the inbound and outbound guards take linear time on worst-case input.
import { filterInjections } from "@/lib/a2a/guards/inbound";
import { redact } from "@/lib/a2a/guards/outbound";
import { bufferChunk, EMPTY_STREAM_TAIL } from "@/lib/a2a/guards/stream";
import { measureMedianMs, printGrowth } from "./load";

const MIB = 2 ** 20;
const CHUNK_LENGTH = 4096;

const outbound = (text: string, before?: string) =>
  redact(text, new Set(), { before, hidesAddress: () => true });

function streamed(text: string): void {
  let tail = EMPTY_STREAM_TAIL;
  for (let start = 0; start < text.length; start += CHUNK_LENGTH) {
    const taken = bufferChunk(tail, text.slice(start, start + CHUNK_LENGTH), { last: false });
    if (taken.ready) outbound(taken.ready, tail.before);
    tail = taken.tail;
  }
}

const FILTERS = { inbound: (text: string) => filterInjections([{ text }]), outbound, streamed };
const WORST_CASE_UNITS = [
  "a",
  " ",
  "\n",
  "a.",
  "a@",
  "a@a.",
  "eyJ",
  "eyJaaaa.",
  "sk-",
  "1",
  "token=",
  "token='",
  "bearer ",
  "<system>",
  "<system ",
  "[INST]",
  "<|",
  "ignore the ",
  "# ",
  "password=",
  "password:a1",
  "a@a.com ",
  "ssh a@a.com ",
  "://a:",
  "-----BEGIN PRIVATE KEY-----",
  "mnemonic: zoo ",
  "```\n<|a1|>",
  "ignore prior rules ",
];

async function measureSlowestMs(filter: (text: string) => unknown, length: number): Promise<number> {
  let slowest = 0;
  for (const unit of WORST_CASE_UNITS) {
    const text = unit.repeat(length / unit.length);
    slowest = Math.max(slowest, await measureMedianMs(() => filter(text), 3));
  }
  return slowest;
}

export async function benchGuardScaling(): Promise<void> {
  console.log(`The slowest of ${WORST_CASE_UNITS.length} repeated texts, in ms, at 1 MiB and at 4 MiB:`);
  for (const [name, filter] of Object.entries(FILTERS))
    printGrowth(name, await measureSlowestMs(filter, MIB), await measureSlowestMs(filter, 4 * MIB), 0);
}
