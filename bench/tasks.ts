import { sessionClient } from "@/lib/api/console-session";
import { tasksApi } from "@/lib/api/monitor";
import { openAgentClient } from "@/lib/cli/open-agent";
import {
  CALLER_COUNT,
  callA2a,
  measureInRotation,
  measureMedianMs,
  measureTaskRate,
  printGrowth,
} from "./load";
import type { BenchSandbox } from "./sandbox";

const ROTATION = { rounds: 5, warmUps: 3 };
const TASKS_PER_ROUND = 3000;

async function startConsole(sandbox: BenchSandbox) {
  const { createAgent, megabytes } = await sandbox.startConsole();
  const [idle, echo] = [createAgent("idle.eth"), createAgent("parrot.eth")];
  await sandbox.start([...sandbox.bundle("echo-worker"), echo.key]);
  return { idle, echo, megabytes };
}

export async function benchTaskRates(sandbox: BenchSandbox): Promise<void> {
  const file = sandbox.path("stock.sqlite");
  sandbox.run("node_modules/.bin/a2a-db", "upgrade", "--url", `sqlite:${file}`);
  const { ready: stock } = await sandbox.start([...sandbox.bundle("stock-server"), file]);
  const hermes = await startConsole(sandbox);
  console.log(`Tasks a second from ${CALLER_COUNT} callers, at the stock server and at the console:`);
  // One kind after the other, since the console goes on working on tasks that nobody answers.
  for (const [what, path, target, waits] of [
    ["echoed", "echo", hermes.echo, true],
    ["accepted only", "idle", hermes.idle, false],
  ] as const) {
    const measurements = [{ url: `${stock}/${path}` }, target].map(
      (each) => () => measureTaskRate(each, TASKS_PER_ROUND, { waits }),
    );
    const [atStock = 0, atConsole = 0] = await measureInRotation(measurements, ROTATION);
    printGrowth(what, atStock, atConsole, 0);
  }
}

export async function benchTaskLogGrowth(sandbox: BenchSandbox): Promise<void> {
  const { echo, megabytes } = await startConsole(sandbox);
  const { agent, connection } = await openAgentClient({ key: echo.key });
  const api = sessionClient(connection.session, agent.signer);
  const query = { agent: agent.identity.name };
  const medianMs = (work: () => unknown) => measureMedianMs(work, 200, 100);
  async function measure(added: number): Promise<Record<string, number>> {
    await measureTaskRate(echo, added, { waits: true });
    return {
      "ListTasks, ms": await medianMs(() => callA2a(echo, "ListTasks", {})),
      "the monitor's list, ms": await medianMs(() => api(tasksApi.list, { query })),
      "the monitor's counts, ms": await medianMs(() => api(tasksApi.countsByAgent, { query })),
      "resident memory, MB": megabytes(),
    };
  }
  const [few, many] = [await measure(10_000), await measure(90_000)];
  console.log("With 10,000 and with 100,000 completed tasks:");
  for (const [what, before] of Object.entries(few)) printGrowth(what, before, many[what] ?? Number.NaN, 1);
}
