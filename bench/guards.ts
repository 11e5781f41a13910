// Checks that the inbound and outbound guards take linear time on worst-case input.
import { filterParts } from "@/lib/a2a/guards/inbound";
import { redact } from "@/lib/a2a/guards/outbound";
import { NO_TAIL, takeChunk } from "@/lib/a2a/guards/stream";
import { median } from "./load";

const MIB = 2 ** 20;
const CHUNK_LENGTH = 4096;

const outbound = (text: string, before?: string) =>
  redact(text, new Set(), { before, hidesAddress: () => true });

function streamed(text: string): void {
  let tail = NO_TAIL;
  for (let start = 0; start < text.length; start += CHUNK_LENGTH) {
    const taken = takeChunk(tail, text.slice(start, start + CHUNK_LENGTH), { last: false });
    if (taken.ready) outbound(taken.ready, tail.before);
    tail = taken.tail;
  }
}

const FILTERS = { inbound: (text: string) => filterParts([{ text }]), outbound, streamed };
const REPEATED = [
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

function timeOn(filter: (text: string) => unknown, unit: string, length: number): number {
  const text = unit.repeat(length / unit.length);
  const times = Array.from({ length: 3 }, () => {
    const began = performance.now();
    filter(text);
    return performance.now() - began;
  });
  return median(times);
}

export function compareLengths(): void {
  console.log(`The slowest of ${REPEATED.length} repeated texts, in ms, at 1 MiB and at 4 MiB:`);
  for (const [name, filter] of Object.entries(FILTERS)) {
    const slowest = (length: number) => Math.max(...REPEATED.map((unit) => timeOn(filter, unit, length)));
    const [short, long] = [slowest(MIB), slowest(4 * MIB)];
    console.log(
      `  ${name.padEnd(30)}${short.toFixed(0).padStart(6)}${long.toFixed(0).padStart(8)}  ${(long / short).toFixed(2)}×`,
    );
  }
}
