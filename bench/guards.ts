// Whether the two filters take linear time, on text that is made to hurt them.
import { filterText } from "@/lib/a2a/guards/inbound";
import { redact, safeLength } from "@/lib/a2a/guards/outbound";
import { median } from "./load";

const MIB = 2 ** 20;
const FILTERS = { filterText, redact, safeLength };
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
