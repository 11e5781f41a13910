import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectToConsole } from "@/lib/client/chain/connection";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import { namehash } from "@/lib/protocol/namehash";
import { formatBody } from "@/lib/protocol/request";
import type { Hermes } from "@/lib/sdk";
import { measureInRotation, measureMs, printGrowth } from "./load";
import { buildReleased } from "./released";
import { type BenchSandbox, CLI_PATH } from "./sandbox";

const RECIPIENT = "recipient.eth";
const PARROT = "parrot.eth";
const SENDER_COUNT = 8;

type BenchConsole = Awaited<ReturnType<BenchSandbox["startConsole"]>>;

const newText = (): string => `The nightly build ${randomUUID()} has passed.`;

async function openSenders({ createKey, openAgent }: BenchConsole, label: string): Promise<Hermes[]> {
  createKey(`${label}-${RECIPIENT}`);
  const senders: Hermes[] = [];
  while (senders.length < SENDER_COUNT)
    senders.push((await openAgent(`${label}-${senders.length}.eth`)).hermes);
  return senders;
}

/** Each sender waits for one message to be on the chain before it sends the next. Returns messages a second. */
async function measureSendRate(senders: Hermes[], label: string, count: number): Promise<number> {
  let remaining = count;
  async function sendAll(sender: Hermes): Promise<void> {
    while (remaining-- > 0) await sender.send(`${label}-${RECIPIENT}`, newText());
  }
  return (1000 * count) / (await measureMs(() => Promise.all(senders.map(sendAll))));
}

export async function benchSendRate(sandbox: BenchSandbox): Promise<void> {
  const versions: [label: string, senders: Hermes[]][] = [];
  for (const [label, checkout] of Object.entries({ released: buildReleased(), current: "." }))
    versions.push([label, await openSenders(await sandbox.startConsole({ checkout, data: label }), label)]);
  console.log("Messages a second through the SDK, in the released version and in this one:");
  for (const size of [SENDER_COUNT, 1]) {
    const measurements = versions.map(
      ([label, senders]) =>
        () =>
          measureSendRate(senders.slice(0, size), label, size === 1 ? 50 : 160),
    );
    const [released = 0, current = 0] = await measureInRotation(measurements, { rounds: 5, warmUps: 2 });
    printGrowth(`${size} at once`, released, current, 1);
  }
}

export async function benchSendCommand(sandbox: BenchSandbox): Promise<void> {
  const commands = [["-e", ""]];
  for (const [label, checkout] of Object.entries({ released: buildReleased(), current: "." })) {
    const { createKey } = await sandbox.startConsole({ checkout, data: label });
    createKey(`${label}-${RECIPIENT}`);
    commands.push([
      join(checkout, CLI_PATH),
      "send",
      "--key",
      createKey(`${label}.eth`),
      `${label}-${RECIPIENT}`,
    ]);
  }
  const [bare = 0, released = 0, current = 0] = await measureInRotation(
    commands.map((args) => () => measureMs(() => sandbox.run(...args, newText()))),
    { rounds: 15, warmUps: 5 },
  );
  // Reading those certificates takes longer than all the rest of Node's start.
  const certificates = process.env.NODE_EXTRA_CA_CERTS ? "with" : "without";
  console.log(`Bare Node and the send command, from start to exit, ${certificates} NODE_EXTRA_CA_CERTS:`);
  printGrowth("the released version, ms", bare, released, 0);
  printGrowth("this one, ms", bare, current, 0);
}

export async function benchExchange(sandbox: BenchSandbox): Promise<void> {
  const { url, createKey, openAgent } = await sandbox.startConsole();
  createKey(RECIPIENT);
  const { name, hermes } = await openAgent("asker.eth");
  await sandbox.startEchoRunner(createKey(PARROT), name);
  const events = new ConsoleEvents(await connectToConsole(url), "viewer");
  events.follow([]);
  const nextMessage = () =>
    new Promise<void>((resolve) => {
      const unsubscribe = events.subscribe((event) => {
        if (event.type !== "block" || !event.parties?.includes(namehash(name))) return;
        unsubscribe();
        resolve();
      });
    });
  async function exchange(): Promise<void> {
    // A request, because the runner's loop guard would stop this many plain messages.
    const [markdown, arrived] = [newText(), nextMessage()];
    const { rootHash } = await hermes.send(
      PARROT,
      formatBody({ kind: "request", requestId: randomUUID(), markdown }),
    );
    await arrived;
    const reply = (await hermes.fetchInbox()).find(({ replyTo }) => replyTo === rootHash);
    if (!reply?.text.includes(markdown)) throw new Error(`${PARROT} answered: ${reply?.text}`);
  }
  const measurements = [() => hermes.send(RECIPIENT, newText()), exchange, () => askParrot(hermes, PARROT)];
  const [send = 0, exchanged = 0, asked = 0] = await measureInRotation(
    measurements.map((work) => () => measureMs(work).finally(settle)),
    { rounds: 41, warmUps: 40 },
  );
  events.stop();
  console.log("One send, and one exchange with a runner of `cat` until its reply is verified:");
  printGrowth("send and fetchInbox, ms", send, exchanged, 1);
  printGrowth("ask, with a history link, ms", send, asked, 1);
}

export async function askParrot(asker: Hermes, parrot: string): Promise<void> {
  const question = newText();
  const { state, text } = await asker.ask(parrot, question);
  if (state !== "completed" || !text.endsWith(question)) throw new Error(`${parrot} answered: ${text}`);
}

/** Lets the work that follows a measurement end, so that it does not slow the next one. */
const settle = (): Promise<void> => sleep(100);

export async function benchChainGrowth(sandbox: BenchSandbox): Promise<void> {
  let running = await sandbox.startConsole();
  const senders = await openSenders(running, "growth");
  const port = new URL(running.url).port;
  let sent = 0;
  async function measureAt(count: number): Promise<Record<string, number>> {
    // The rate covers the last fifth of the messages, so that it includes the chain's snapshots.
    await measureSendRate(senders, "growth", 0.8 * count - sent);
    const rate = await measureSendRate(senders, "growth", 0.2 * count);
    sent = count;
    const megabytes = running.megabytes({ withChildren: true });
    await running.stop();
    const restartMs = await measureMs(async () => {
      running = await sandbox.startConsole({ port });
      await measureSendRate(senders, "growth", 1);
    });
    return { "messages a second": rate, "memory with anvil, MB": megabytes, "restart, s": restartMs / 1000 };
  }
  const [few, many] = [await measureAt(5000), await measureAt(50_000)];
  console.log("With 5,000 and with 50,000 messages on the local network:");
  for (const [what, before] of Object.entries(few)) printGrowth(what, before, many[what] ?? Number.NaN, 1);
}
