// Measures the guards end to end: false positives on real files, and false negatives on planted credentials.
// docs/benchmarks.md has the method and the figures.

import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { endpointPath } from "@/lib/a2a/endpoint";
import { plantCredentials, seededRandom } from "@/lib/a2a/guards/credentials.fixture";
import { callA2a, type LoadTarget } from "./load";
import { type BenchSandbox, benchScriptArgs, CLI_PATH } from "./sandbox";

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
  return Array.from(
    { length: FILE_COUNT },
    (_, index) => all[Math.floor((index * all.length) / FILE_COUNT)] ?? "",
  );
}

async function echo(target: LoadTarget, text: string): Promise<string> {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const { result } = JSON.parse(
    await callA2a(target, "SendMessage", { message, configuration: { historyLength: 0 } }),
  );
  return result.task.artifacts[0].parts[0].text;
}

export async function benchGuardAccuracy(sandbox: BenchSandbox): Promise<void> {
  const start = [CLI_PATH, "start", "--port", "0", "--data", sandbox.path("data")];
  const { ready: url } = await sandbox.start(start, { A2A_RATE_LIMIT: "1000000" });
  async function agent(name: string, ...chunkLength: string[]): Promise<LoadTarget> {
    const key = sandbox.path(`${name}.key.json`);
    sandbox.run(CLI_PATH, "agent", "create", name, "--key", key, "--url", url);
    const token = sandbox.run(CLI_PATH, "token", "create", "--key", key, "bench");
    await sandbox.start(benchScriptArgs("echo-worker", key, ...chunkLength));
    return { url: url + endpointPath(name), token };
  }
  const [whole, split] = [await agent("whole.eth"), await agent("split.eth", "7")];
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
