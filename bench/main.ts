// `npm run bench [name…]`
import { countGuardErrors } from "./corpus";
import { compareLengths } from "./guards";
import { compareInboxSizes, compareSyncs, compareWalks } from "./inbox";
import { watchPage } from "./page";
import { searchPostgres, searchSqlite } from "./search";
import { Stage } from "./stage";
import { compareRates, compareSizes } from "./tasks";

const BENCHMARKS: Record<string, (stage: Stage) => void | Promise<void>> = {
  rates: compareRates,
  sizes: compareSizes,
  search: searchSqlite,
  "search-postgres": searchPostgres,
  guards: compareLengths,
  corpus: countGuardErrors,
  sync: compareSyncs,
  growth: compareInboxSizes,
  walk: compareWalks,
  page: watchPage,
};

const wanted = process.argv.slice(2);
for (const name of wanted.length > 0 ? wanted : Object.keys(BENCHMARKS)) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`Unknown benchmark. Use ${Object.keys(BENCHMARKS).join(", ")}.`);
  const stage = new Stage();
  try {
    await benchmark(stage);
  } finally {
    await stage.clear();
  }
}
