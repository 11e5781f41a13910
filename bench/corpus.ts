import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { plantCredentials, seededRandom } from "@/lib/a2a/guards/credentials.fixture";
import { type LoadTarget, sendTask } from "./load";
import { type BenchSandbox, benchScriptArgs } from "./sandbox";

const FILE_COUNT = 5000;
const MAX_FILE_BYTES = 100_000;
const SOURCE_OR_CONFIGURATION = /\.(?:[cm]?[jt]sx?|json|ya?ml|toml|py|sh|sol|c|cc|h|cpp|gyp|css|html|md)$/;
const SAMPLES_PER_SHAPE = 20;

/** Samples files at even intervals from node_modules, so that every run uses the same ones. */
function sampleFiles(): string[] {
  const all = readdirSync("node_modules", { recursive: true, encoding: "utf8" })
    .filter((file) => SOURCE_OR_CONFIGURATION.test(file))
    .map((file) => join("node_modules", file))
    .filter((file) => {
      const stats = statSync(file);
      return stats.isFile() && stats.size > 0 && stats.size <= MAX_FILE_BYTES;
    })
    .sort();
  const fileAt = (index: number) => all[Math.floor((index * all.length) / FILE_COUNT)] ?? "";
  return Array.from({ length: FILE_COUNT }, (_, index) => fileAt(index));
}

async function echo(target: LoadTarget, text: string): Promise<string> {
  const { task } = await sendTask(target, text, { historyLength: 0 });
  return task.artifacts[0].parts[0].text;
}

export async function benchGuardAccuracy(sandbox: BenchSandbox): Promise<void> {
  const { createAgent } = await sandbox.startConsole();
  const [whole, split] = [createAgent("whole.eth"), createAgent("split.eth")];
  await sandbox.start(benchScriptArgs("echo-worker", whole.key));
  await sandbox.start(benchScriptArgs("echo-worker", split.key, "7"));
  const limit = pLimit(8);

  const changed = await limit.map(sampleFiles(), async (file) => {
    const text = readFileSync(file, "utf8");
    const lines = (await echo(whole, text)).split("\n");
    const line = text.split("\n").find((each, index) => each !== lines[index]);
    return line === undefined ? [] : `  ${file}\n    ${line.trim().slice(0, 150)}`;
  });
  console.log(
    `Of ${FILE_COUNT} real files, ${changed.flat().length} came back changed:\n${changed.flat().join("\n")}`,
  );

  const random = seededRandom(2);
  const planted = Array.from({ length: SAMPLES_PER_SHAPE }, () => plantCredentials(random)).flat();
  for (const [how, target] of Object.entries({ whole, "in chunks of 7 characters": split })) {
    const missed = await limit.map(planted, async ([before, secret, after]) => {
      const answer = await echo(target, `Use ${before}${secret}${after} now`);
      return answer === `Use ${before}[redacted]${after} now` ? [] : `  ${answer}`;
    });
    const shapes = planted.length / SAMPLES_PER_SHAPE;
    console.log(
      `Of ${planted.length} credentials of ${shapes} shapes, ${how}, ${missed.flat().length} were missed.`,
    );
    for (const line of missed.flat()) console.log(line);
  }
}
