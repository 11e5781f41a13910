// Compares the console with the A2A SDK's stock server. docs/a2a.md has the method and the figures.
import { openAgent } from "@/lib/cli/open-agent";
import { CALLERS, call, median, rateOf, type Target, timeOf } from "./load";
import { COMMAND, type Stage, script } from "./stage";

const ROUNDS = 5;
const TASKS_A_ROUND = 3000;

async function startConsole(stage: Stage, data: string) {
  const { ready: url, megabytes } = await stage.start(
    [COMMAND, "start", "--port", "0", "--data", stage.path(data)],
    { A2A_RATE_LIMIT: "1000000000" },
  );
  function agent(name: string): Target & { key: string } {
    const key = stage.path(`${data}-${name}.key.json`);
    stage.run(COMMAND, "agent", "create", name, "--key", key, "--url", url);
    return {
      key,
      url: `${url}/api/a2a/${name}`,
      token: stage.run(COMMAND, "token", "create", "--key", key, "bench"),
    };
  }
  const [idle, echo] = [agent("idle.eth"), agent("parrot.eth")];
  await stage.start(script("echo-worker", echo.key));
  return { idle, echo, megabytes };
}

export async function compareRates(stage: Stage): Promise<void> {
  const file = stage.path("stock.sqlite");
  stage.run("node_modules/.bin/a2a-db", "upgrade", "--url", `sqlite:${file}`);
  const { ready: stock } = await stage.start(script("stock-server", file));
  const ours = await startConsole(stage, "rates");
  const runs = [
    { what: "stock, echoed", target: { url: `${stock}/echo` }, waits: true },
    { what: "stock, accepted only", target: { url: `${stock}/idle` }, waits: false },
    { what: "console, accepted", target: ours.idle, waits: false },
    { what: "console, echoed by a runner", target: ours.echo, waits: true },
  ].map((run) => ({ ...run, rates: [] as number[] }));
  // Runs are interleaved, so that background load affects all equally. The first round is a warm-up.
  for (let round = 0; round <= ROUNDS; round++)
    for (const run of runs) run.rates.push(await rateOf(run.target, TASKS_A_ROUND, run));
  const rates = runs.map((run) => median(run.rates.slice(1)));
  console.log(`Tasks a second from ${CALLERS} callers, the median of ${ROUNDS} rounds of ${TASKS_A_ROUND}:`);
  for (const [index, rate] of rates.entries())
    console.log(
      `  ${runs[index]?.what.padEnd(30)}${rate.toFixed(0).padStart(6)}  ${(rate / (rates[0] ?? 0)).toFixed(2)}×`,
    );
}

export async function compareSizes(stage: Stage): Promise<void> {
  const { echo, megabytes } = await startConsole(stage, "sizes");
  const { agent, link } = await openAgent(echo);
  const monitor = (path: string) => async () =>
    (await link.session.request(agent.signer, `${path}?agent=${agent.identity.name}`)).text();
  async function measure(added: number): Promise<Record<string, number>> {
    await rateOf(echo, added, { waits: true });
    return {
      "ListTasks, ms": await timeOf(() => call(echo, "ListTasks", {})),
      "the monitor's list, ms": await timeOf(monitor("/api/tasks")),
      "the monitor's counts, ms": await timeOf(monitor("/api/tasks/standings")),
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
