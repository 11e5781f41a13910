// Compares the console with the A2A SDK's stock server. docs/a2a.md has the method and the figures.
import { endpointPath } from "@/lib/a2a/endpoint";
import { sessionClient } from "@/lib/api/console-session";
import { tasksApi } from "@/lib/api/monitor";
import { openAgentClient } from "@/lib/cli/open-agent";
import { CALLER_COUNT, callA2a, type LoadTarget, measureMedianMs, measureTaskRate, median } from "./load";
import { type BenchSandbox, benchScriptArgs, CLI_PATH } from "./sandbox";

const ROUNDS = 5;
const TASKS_PER_ROUND = 3000;

async function startConsole(sandbox: BenchSandbox, data: string) {
  const { ready: url, megabytes } = await sandbox.start(
    [CLI_PATH, "start", "--port", "0", "--data", sandbox.path(data)],
    { A2A_RATE_LIMIT: "1000000000" },
  );
  function agent(name: string): LoadTarget & { key: string } {
    const key = sandbox.path(`${data}-${name}.key.json`);
    sandbox.run(CLI_PATH, "agent", "create", name, "--key", key, "--url", url);
    return {
      key,
      url: url + endpointPath(name),
      token: sandbox.run(CLI_PATH, "token", "create", "--key", key, "bench"),
    };
  }
  const [idle, echo] = [agent("idle.eth"), agent("parrot.eth")];
  await sandbox.start(benchScriptArgs("echo-worker", echo.key));
  return { idle, echo, megabytes };
}

export async function benchTaskRates(sandbox: BenchSandbox): Promise<void> {
  const file = sandbox.path("stock.sqlite");
  sandbox.run("node_modules/.bin/a2a-db", "upgrade", "--url", `sqlite:${file}`);
  const { ready: stock } = await sandbox.start(benchScriptArgs("stock-server", file));
  const hermes = await startConsole(sandbox, "rates");
  const runs = [
    { what: "stock, echoed", target: { url: `${stock}/echo` }, waits: true },
    { what: "stock, accepted only", target: { url: `${stock}/idle` }, waits: false },
    { what: "console, accepted", target: hermes.idle, waits: false },
    { what: "console, echoed by a runner", target: hermes.echo, waits: true },
  ].map((run) => ({ ...run, rates: [] as number[] }));
  // Runs are interleaved, so that background load affects all equally. The first round is a warm-up.
  for (let round = 0; round <= ROUNDS; round++)
    for (const run of runs) run.rates.push(await measureTaskRate(run.target, TASKS_PER_ROUND, run));
  const rates = runs.map((run) => median(run.rates.slice(1)));
  console.log(
    `Tasks a second from ${CALLER_COUNT} callers, the median of ${ROUNDS} rounds of ${TASKS_PER_ROUND}:`,
  );
  for (const [index, rate] of rates.entries())
    console.log(
      `  ${runs[index]?.what.padEnd(30)}${rate.toFixed(0).padStart(6)}  ${(rate / (rates[0] ?? 0)).toFixed(2)}×`,
    );
}

export async function benchTaskLogGrowth(sandbox: BenchSandbox): Promise<void> {
  const { echo, megabytes } = await startConsole(sandbox, "sizes");
  const { agent, connection } = await openAgentClient(echo);
  const api = sessionClient(connection.session, agent.signer);
  const query = { agent: agent.identity.name };
  async function measure(added: number): Promise<Record<string, number>> {
    await measureTaskRate(echo, added, { waits: true });
    return {
      "ListTasks, ms": await measureMedianMs(() => callA2a(echo, "ListTasks", {})),
      "the monitor's list, ms": await measureMedianMs(() => api(tasksApi.list, { query })),
      "the monitor's counts, ms": await measureMedianMs(() => api(tasksApi.countsByAgent, { query })),
      "resident memory, MB": megabytes(),
    };
  }
  const [few, many] = [await measure(10_000), await measure(90_000)];
  console.log("With 10,000 and with 100,000 completed tasks:");
  for (const [what, before] of Object.entries(few)) {
    const after = many[what] ?? Number.NaN;
    console.log(
      `  ${what.padEnd(30)}${before.toFixed(1).padStart(6)}${after.toFixed(1).padStart(8)}  ${(after / before).toFixed(2)}×`,
    );
  }
}
