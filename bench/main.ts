// `npm run bench [name…]`

import { execFileSync } from "node:child_process";
import { benchActivity } from "./activity";
import { benchGuardAccuracy } from "./corpus";
import { benchFiles } from "./files";
import { benchIdleFleet } from "./fleet";
import { benchGuardScaling } from "./guards";
import { benchHistoryWalk, benchInboxGrowth, benchSync } from "./inbox";
import { benchDashboardSync } from "./page";
import { benchAnimaVersions, benchBiomeChanges } from "./past";
import { benchRound } from "./round";
import { BenchSandbox } from "./sandbox";
import { benchPostgresSearch, benchSqliteSearch } from "./search";
import { benchChainGrowth, benchExchange, benchSendCommand, benchSendRate } from "./sends";
import { benchIdleTab, benchPageWeight } from "./tab";
import { benchTaskLogGrowth, benchTaskRates } from "./tasks";

const BENCHMARKS: Record<string, (sandbox: BenchSandbox) => Promise<void>> = {
  exchange: benchExchange,
  sends: benchSendRate,
  command: benchSendCommand,
  anima: benchAnimaVersions,
  biome: benchBiomeChanges,
  chain: benchChainGrowth,
  rates: benchTaskRates,
  sizes: benchTaskLogGrowth,
  search: benchSqliteSearch,
  "search-postgres": benchPostgresSearch,
  guards: benchGuardScaling,
  corpus: benchGuardAccuracy,
  sync: benchSync,
  growth: benchInboxGrowth,
  walk: benchHistoryWalk,
  fleet: benchIdleFleet,
  round: benchRound,
  activity: benchActivity,
  files: benchFiles,
  weight: benchPageWeight,
  tab: benchIdleTab,
  page: benchDashboardSync,
};

async function runBenchmark(name: string): Promise<void> {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`Unknown benchmark. Use ${Object.keys(BENCHMARKS).join(", ")}.`);
  const sandbox = new BenchSandbox();
  try {
    await benchmark(sandbox);
  } finally {
    await sandbox.dispose();
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
if (names.length === 1) await runBenchmark(names[0] ?? "");
// Each gets a process of its own, so that none inherits another's heap or open clients.
else
  for (const name of names)
    execFileSync(process.execPath, [...process.execArgv, import.meta.filename, name], { stdio: "inherit" });
