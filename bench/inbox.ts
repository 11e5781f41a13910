// Times inbox syncs and history walks on a slow network. docs/benchmarks.md has the method and the figures.

import type { ReadMeasurement } from "./inbox-setup";
import { InboxSetup, SENDER_COUNT } from "./inbox-setup";
import type { BenchSandbox } from "./sandbox";

const ROUNDS = 5;

/** Measures several times, each with an empty cache, and returns the run with the median time. */
function medianMeasurement(sandbox: BenchSandbox, read: (cache: string) => ReadMeasurement): ReadMeasurement {
  const measurements = Array.from({ length: ROUNDS }, () =>
    read(sandbox.path(`cache-${crypto.randomUUID()}`)),
  );
  return measurements.sort((a, b) => a.seconds - b.seconds)[ROUNDS >> 1] as ReadMeasurement;
}

function report(label: string, { seconds, messages, requests, calls, blobRequests }: ReadMeasurement): void {
  const traffic = `${requests} RPC requests (${calls} calls), ${blobRequests} blob requests`;
  console.log(`  ${label.padEnd(22)}${seconds.toFixed(2).padStart(7)} s  ${messages} verified, ${traffic}`);
}

const formatRatio = (a: number, b: number): string => `${(a / b).toFixed(1)}×`;

export async function benchSync(sandbox: BenchSandbox): Promise<void> {
  const setup = await InboxSetup.start(sandbox);
  const reader = await setup.createAgent("reader.eth");
  const agents = [reader, ...(await setup.createAgents("fleet", 49))];
  await setup.fillInbox(reader.identity, await setup.createAgents("sender", SENDER_COUNT), 1000);
  const { read } = await setup.startSlowProxy();
  const warmCache = sandbox.path("cache");
  const cold = medianMeasurement(sandbox, (cache) => read("sync", [reader], cache));
  console.log(`1,000 messages from ${SENDER_COUNT} senders:`);
  report("cold sync", cold);
  report("idle poll, 1 agent", read("poll", [reader], warmCache));
  report("second open", read("sync", [reader], warmCache));
  report("idle poll, 50 agents", read("poll", agents, warmCache));
  const serial = read("serial", [reader]);
  report("serial baseline", serial);
  console.log(`  The cold sync is ${formatRatio(serial.seconds, cold.seconds)} as fast.`);
}

export async function benchInboxGrowth(sandbox: BenchSandbox): Promise<void> {
  const setup = await InboxSetup.start(sandbox);
  const senders = await setup.createAgents("sender", SENDER_COUNT);
  const [few, many] = [await setup.createAgent("few.eth"), await setup.createAgent("many.eth")];
  await Promise.all([
    setup.fillInbox(few.identity, senders, 1000, 2),
    setup.fillInbox(many.identity, senders, 10_000, 20),
  ]);
  const { read } = await setup.startSlowProxy();
  const small = medianMeasurement(sandbox, (cache) => read("sync", [few], cache));
  const large = medianMeasurement(sandbox, (cache) => read("sync", [many], cache));
  console.log("A cold sync, by the size of the inbox:");
  report("1,000 messages", small);
  report("10,000 messages", large);
  console.log(`  time ${formatRatio(large.seconds, small.seconds)}`);
  const formatMemory = (before: number, after: number) =>
    `${formatRatio(after, before)} (${before.toFixed(1)} and ${after.toFixed(1)} MB)`;
  console.log(`  heap kept ${formatMemory(small.megabytes, large.megabytes)}`);
  console.log(`  peak memory ${formatMemory(small.peak, large.peak)}`);
}

export async function benchHistoryWalk(sandbox: BenchSandbox): Promise<void> {
  const setup = await InboxSetup.start(sandbox);
  const reader = await setup.createAgent("reader.eth");
  const head = `${await setup.sendChained(reader.identity, await setup.createAgent("sender.eth"), 200)}`;
  const { read } = await setup.startSlowProxy();
  const batched = medianMeasurement(sandbox, (cache) => read("walk", [reader], cache, head));
  const serial = read("serial-walk", [reader], "", head);
  console.log("A chain of 200 links:");
  report("walk", batched);
  report("one by one", serial);
  console.log(`  The walk is ${formatRatio(serial.seconds, batched.seconds)} as fast.`);
}
