import { mkdirSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import { openAgentClient } from "@/lib/cli/open-agent";
import { askAndWait } from "@/lib/sdk/ask";
import { measureInRotation, printGrowth } from "./load";
import { type BenchSandbox, CLI_PATH } from "./sandbox";

const ROUNDS = 7;

/** Starts a team whose lead and members each take a second. Returns a function that times one round. */
async function startTeam(sandbox: BenchSandbox, url: string, size: number): Promise<() => Promise<number>> {
  const folder = sandbox.path(`team-${size}`);
  const [lead, team] = [`lead-of-${size}.eth`, `team.lead-of-${size}.eth`];
  const members = Array.from({ length: size }, (_, index) => `member-${index}-of-${size}.eth`);
  const fleet = {
    console: url,
    backends: { second: { command: ["sh", "-c", "sleep 1; echo Done"] } },
    agents: Object.fromEntries([lead, ...members].map((name) => [name, { backend: "second" }])),
    biomes: { [team]: { owner: lead, members, team: { lead } } },
  };
  mkdirSync(folder);
  writeFileSync(`${folder}/fleet.yaml`, stringify(fleet));
  await sandbox.start([CLI_PATH, "up", `${folder}/fleet.yaml`]);
  const client = await openAgentClient({ key: `${folder}/.hermes/${lead}.key.json` });
  return async () => {
    const startedAt = performance.now();
    const { state, answered = [] } = await askAndWait(client, team, "Ready?", {});
    if (state !== "completed" || answered.length !== size)
      throw new Error(`Only ${answered.length} of ${size} answered.`);
    return (performance.now() - startedAt) / 1000;
  };
}

export async function benchRound(sandbox: BenchSandbox): Promise<void> {
  const { url } = await sandbox.startConsole();
  const teams = [await startTeam(sandbox, url, 3), await startTeam(sandbox, url, 20)];
  const [few = 0, many = 0] = await measureInRotation(teams, { rounds: ROUNDS, warmUps: 0 });
  console.log(`With 3 and with 20 members, the median of ${ROUNDS} rounds:`);
  printGrowth("seconds from the question to the result", few, many, 2);
}
