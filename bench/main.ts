// `npm run bench [name…]`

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

const wanted = process.argv.slice(2);
for (const name of wanted.length > 0 ? wanted : Object.keys(BENCHMARKS)) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`Unknown benchmark. Use ${Object.keys(BENCHMARKS).join(", ")}.`);
  const sandbox = new BenchSandbox();
  try {
    await benchmark(sandbox);
  } finally {
    await sandbox.dispose();
  }
}
