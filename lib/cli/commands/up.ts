import { existsSync } from "node:fs";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import { type ConsoleConnection, connectToConsole } from "@/lib/client/chain/connection";
import { formatError } from "@/lib/network/errors";
import { withRetry } from "@/lib/network/retry";
import { readFleet } from "@/lib/runner/fleet/file/read-fleet";
import { Fleet, planFleetFile } from "@/lib/runner/fleet/fleet";
import { lockStateFolder } from "@/lib/runner/fleet/state-folder";
import { createFleetReporter, describePlan } from "../fleet/reporter";
import { formatService } from "../fleet/service";
import { createNotePrinter, printLine, printNote } from "../output";
import { onStopSignal } from "../stop-signal";

type UpOptions = { url?: string; plan?: boolean; yes?: boolean; overwrite?: boolean; service?: boolean };

const CONNECT_BACKOFF = { firstMs: 250, maxMs: 2000 };

export async function upCommand(path: string, options: UpOptions): Promise<void> {
  // Ignore write errors, so that a log file on a full disk does not crash the fleet.
  process.stderr.on("error", () => {});
  if (!existsSync(path)) throw new Error(`There is no file ${path}. To write one, run: hermes-console init`);
  const config = readFleet(path);
  const url = parseConsoleUrl(options.url ?? config.consoleUrl ?? DEFAULT_CONSOLE_URL);
  if (options.service) {
    const { unit, advice } = formatService(path, [
      ...(options.url ? ["--url", url] : []),
      ...(options.yes ? ["--yes"] : []),
    ]);
    console.log(unit);
    return printNote(advice);
  }

  const optionsFor = (connection: ConsoleConnection) => {
    const reporter = createFleetReporter(connection.network, options.yes ?? false);
    return { path, connection, reporter, overwrite: options.overwrite ?? false };
  };
  if (options.plan) {
    const fleetOptions = optionsFor(await connectToConsole(url));
    const { plan } = await planFleetFile(config, fleetOptions);
    printLine(await describePlan(plan, fleetOptions.connection.network));
    plan.conflicts.forEach(fleetOptions.reporter.onConflict);
    plan.problems.forEach(fleetOptions.reporter.onProblem);
    if (plan.problems.length > 0) process.exitCode = 1;
    return;
  }

  const unlock = lockStateFolder(config.stateFolder);
  let fleet: Fleet | undefined;
  onStopSignal(async () => fleet?.stop().finally(unlock));
  fleet = new Fleet(optionsFor(await waitForConsole(url)));
  await fleet.run();
}

function waitForConsole(url: string): Promise<ConsoleConnection> {
  const printWaiting = createNotePrinter();
  return withRetry(() => connectToConsole(url), {
    backoff: CONNECT_BACKOFF,
    onRetry: (error) => printWaiting(`Waiting for the console. ${formatError(error)}`),
  });
}
