// The time and the memory that sending a file takes.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { FILE_CHUNK_BYTES } from "@/lib/protocol/file";
import { computeRootAsync } from "@/lib/protocol/root";
import { measureMs, median } from "./load";
import { type BenchSandbox, CLI_PATH } from "./sandbox";

const ROUNDS = 5;
const PRINT_PEAK_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

async function hashRoots(bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length; at += FILE_CHUNK_BYTES)
    await computeRootAsync(bytes.subarray(at, at + FILE_CHUNK_BYTES));
}

export async function benchFiles(sandbox: BenchSandbox): Promise<void> {
  const { createAgent } = await sandbox.startConsole();
  const { key } = createAgent("sender.eth");
  createAgent("receiver.eth");
  const bytes = randomBytes(100 * 2 ** 20);
  writeFileSync(sandbox.path("large"), bytes);
  writeFileSync(sandbox.path("small"), bytes.subarray(0, 10 * 2 ** 20));

  function send(name: string): { ms: number; mib: number } {
    const args = [CLI_PATH, "send", "--key", key, "receiver.eth", "A file", "--file", sandbox.path(name)];
    const startedAt = performance.now();
    // A shell stands between, because Linux counts a parent's memory in the peak of the process that it forks.
    const output = execFileSync(
      "sh",
      ["-c", '"$@"; exit', "sh", process.execPath, "--import", PRINT_PEAK_MEMORY, ...args],
      { encoding: "utf8", stdio: "pipe" },
    );
    return { ms: performance.now() - startedAt, mib: Number(output.trim().split("\n").at(-1)) / 1024 };
  }

  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({
      hashMs: await measureMs(() => hashRoots(bytes)),
      small: send("small"),
      large: send("large"),
    });
  const [hashMs, sendMs] = [
    median(rounds.map((each) => each.hashMs)),
    median(rounds.map(({ large }) => large.ms)),
  ];
  const [smallMib, largeMib] = [
    median(rounds.map(({ small }) => small.mib)),
    median(rounds.map(({ large }) => large.mib)),
  ];
  console.log(
    `100 MiB: roots in ${hashMs.toFixed(0)} ms, sent in ${sendMs.toFixed(0)} ms, ${(sendMs / hashMs).toFixed(2)}×`,
  );
  console.log(
    `Peak memory: ${smallMib.toFixed(0)} MiB for 10 MiB, ${largeMib.toFixed(0)} MiB for 100 MiB, ${(largeMib / smallMib).toFixed(2)}×`,
  );
}
