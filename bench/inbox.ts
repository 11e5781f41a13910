// Times inbox syncs and history walks on a slow network. docs/inbox.md has the method and the figures.
import { Mail, SENDERS } from "./mail";
import type { Reading } from "./reader";
import type { Stage } from "./stage";

const ROUNDS = 5;

/** Measures several times, each with an empty cache, and returns the run with the median time. */
function typical(stage: Stage, read: (cache: string) => Reading): Reading {
  const readings = Array.from({ length: ROUNDS }, () => read(stage.path(`cache-${crypto.randomUUID()}`)));
  return readings.sort((a, b) => a.seconds - b.seconds)[ROUNDS >> 1] as Reading;
}

function report(what: string, { seconds, messages, requests, calls, blobRequests }: Reading): void {
  const asked = `${requests} RPC requests (${calls} calls), ${blobRequests} blob requests`;
  console.log(`  ${what.padEnd(22)}${seconds.toFixed(2).padStart(7)} s  ${messages} verified, ${asked}`);
}

const times = (a: number, b: number): string => `${(a / b).toFixed(1)}×`;

export async function compareSyncs(stage: Stage): Promise<void> {
  const mail = await Mail.start(stage);
  const reader = await mail.agent("reader.eth");
  const fleet = [reader, ...(await mail.agents("fleet", 49))];
  await mail.fill(reader.identity, await mail.agents("sender", SENDERS), 1000);
  const { read } = await mail.slowDown();
  const kept = stage.path("cache");
  const cold = typical(stage, (cache) => read("sync", [reader], cache));
  console.log(`1,000 messages from ${SENDERS} senders:`);
  report("cold sync", cold);
  report("idle poll, 1 agent", read("poll", [reader], kept));
  report("second open", read("sync", [reader], kept));
  report("idle poll, 50 agents", read("poll", fleet, kept));
  const serial = read("serial", [reader]);
  report("serial baseline", serial);
  console.log(`  The cold sync is ${times(serial.seconds, cold.seconds)} as fast.`);
}

export async function compareInboxSizes(stage: Stage): Promise<void> {
  const mail = await Mail.start(stage);
  const senders = await mail.agents("sender", SENDERS);
  const [few, many] = [await mail.agent("few.eth"), await mail.agent("many.eth")];
  await Promise.all([
    mail.fill(few.identity, senders, 1000, 2),
    mail.fill(many.identity, senders, 10_000, 20),
  ]);
  const { read } = await mail.slowDown();
  const small = typical(stage, (cache) => read("sync", [few], cache));
  const large = typical(stage, (cache) => read("sync", [many], cache));
  console.log("A cold sync, by the size of the inbox:");
  report("1,000 messages", small);
  report("10,000 messages", large);
  console.log(`  time ${times(large.seconds, small.seconds)}`);
  for (const [what, part] of [
    ["heap kept", "megabytes"],
    ["peak memory", "peak"],
  ] as const)
    console.log(
      `  ${what} ${times(large[part], small[part])} (${small[part].toFixed(1)} and ${large[part].toFixed(1)} MB)`,
    );
}

export async function compareWalks(stage: Stage): Promise<void> {
  const mail = await Mail.start(stage);
  const reader = await mail.agent("reader.eth");
  const head = `${await mail.chain(reader.identity, await mail.agent("sender.eth"), 200)}`;
  const { read } = await mail.slowDown();
  const ours = typical(stage, (cache) => read("walk", [reader], cache, head));
  const serial = read("serial-walk", [reader], "", head);
  console.log("A chain of 200 links:");
  report("walk", ours);
  report("one by one", serial);
  console.log(`  The walk is ${times(serial.seconds, ours.seconds)} as fast.`);
}
