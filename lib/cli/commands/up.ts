import { existsSync } from "node:fs";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import { type ConsoleConnection, connectToConsole } from "@/lib/client/chain/connection";
import { formatError } from "@/lib/network/errors";
import { withRetry } from "@/lib/network/retry";
import { formatPairingLink, pairingCode } from "@/lib/protocol/pairing";
import { planFleetFile } from "@/lib/runner/fleet/apply/apply-file";
import { type FleetConfig, readFleet } from "@/lib/runner/fleet/file/read-fleet";
import { Fleet } from "@/lib/runner/fleet/fleet";
import { createInvitation, INVITATION_MINUTES } from "@/lib/runner/fleet/pairing/pairing-state";
import { lockStateFolder } from "@/lib/runner/fleet/state-folder";
import { createFleetReporter, describePlan } from "../fleet/reporter";
import { formatService } from "../fleet/service";
import { createNotePrinter, printLine, printNote } from "../output";
import { onStopSignal } from "../stop-signal";

type UpOptions = { url?: string } & Partial<
  Record<"plan" | "yes" | "overwrite" | "service" | "pair", boolean>
>;

const CONNECT_BACKOFF = { firstMs: 250, maxMs: 2000 };

export async function upCommand(path: string, options: UpOptions): Promise<void> {
  // Ignore write errors, so that a log file on a full disk does not crash the fleet.
  process.stderr.on("error", () => {});
  if (!existsSync(path)) throw new Error(`There is no file ${path}. To write one, run: hermes-console init`);
  const { yes = false, overwrite = false } = options;
  const config = readFleet(path);
  const url = parseConsoleUrl(options.url ?? config.consoleUrl ?? DEFAULT_CONSOLE_URL);
  if (options.plan) return printPlan(config, await connectToConsole(url), overwrite);
  if (options.service) {
    const { unit, advice } = formatService(path, [
      ...(options.url ? ["--url", url] : []),
      ...(yes ? ["--yes"] : []),
    ]);
    console.log(unit);
    return printNote(advice);
  }

  const { stateFolder } = config;
  const unlock = lockStateFolder(stateFolder);
  if (!unlock && !options.pair)
    throw new Error(
      `Another "up" is using ${stateFolder}. It applies edits by itself. To run a second fleet, give it a folder of its own.`,
    );
  let fleet: Fleet | undefined;
  onStopSignal(async () => fleet?.stop().finally(unlock));
  const connection = await waitForConsole(url);
  if (options.pair) printInvitation(stateFolder, connection);
  if (!unlock) return printNote('The "up" that is already running here completes the pairing.');
  fleet = new Fleet({
    path,
    stateFolder,
    connection,
    overwrite,
    reporter: createFleetReporter(connection.network, yes),
  });
  await fleet.run();
}

async function printPlan(
  config: FleetConfig,
  connection: ConsoleConnection,
  overwrite: boolean,
): Promise<void> {
  const reporter = createFleetReporter(connection.network, false);
  const { plan } = await planFleetFile(config, { connection, overwrite, reporter });
  printLine(await describePlan(plan, connection.network));
  plan.conflicts.forEach(reporter.onConflict);
  plan.problems.forEach(reporter.onProblem);
  if (plan.problems.length > 0) process.exitCode = 1;
}

function printInvitation(stateFolder: string, { url, descriptor }: ConsoleConnection): void {
  const invitation = createInvitation(stateFolder, descriptor.networkId);
  printNote(
    `To pair this machine, open this link in your dashboard. It works once, for ${INVITATION_MINUTES} minutes. Whoever opens it gets the keys of this file's agents.`,
  );
  printLine(`${formatPairingLink(url, invitation)}\nCode: ${pairingCode(invitation)}`);
}

function waitForConsole(url: string): Promise<ConsoleConnection> {
  const printWaiting = createNotePrinter();
  return withRetry(() => connectToConsole(url), {
    backoff: CONNECT_BACKOFF,
    onRetry: (error) => printWaiting(`Waiting for the console. ${formatError(error)}`),
  });
}
