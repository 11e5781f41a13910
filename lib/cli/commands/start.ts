import { format } from "node:util";
import { setFlagsFromString } from "node:v8";
import { zeroHash } from "viem";
import { startDemoAgents } from "@/lib/localnet/demo/agents";
import { startLocalNetwork } from "@/lib/localnet/local-network";
import { formatError } from "@/lib/network/errors";
import { databaseBlobStore, findBlob } from "@/lib/server/blobs/database-store";
import { createLogger } from "@/lib/server/config/logger";
import { parseSettings, portSchema, readEnvironment, settingsWarnings } from "@/lib/server/config/settings";
import type { Database } from "@/lib/server/db/database";
import { CANNOT_WRITE_MESSAGE, isWriteFailure } from "@/lib/server/db/outages";
import { parseNetworkOption, resolveDataFolder } from "@/lib/server/networks/choice";
import type { NetworkProvider } from "@/lib/server/networks/provider";
import { type ServerOptions, startServer } from "@/lib/server/server";
import { onStopSignal } from "../stop-signal";

export type StartOptions = { port?: string; host: string; data?: string; network: string; dev?: boolean };

export async function startCommand(options: StartOptions): Promise<void> {
  const environment = readEnvironment();
  const settings = parseSettings(environment);
  const logger = createLogger(settings);
  for (const warning of settingsWarnings(environment)) logger.warn(warning);
  const port = portSchema.safeParse(options.port ?? settings.A2A_PORT).data;
  if (port === undefined) throw new Error(`--port must be a number from 0 to 65535, not "${options.port}".`);
  const choice = parseNetworkOption(options.network);
  const folder = resolveDataFolder(choice, options.data);

  const stops: (() => unknown)[] = [];
  const onStop = (stop: () => unknown) => stops.push(stop);
  async function stopAll(): Promise<void> {
    for (const stop of stops.splice(0).reverse()) await stop();
  }

  // Left alone, V8 lets garbage grow to three times the live heap under load.
  setFlagsFromString("--heap-growing-percent=50");
  onStopSignal(async () => {
    logger.info("Stopping");
    await stopAll();
  });
  // The log may be a file on a disk that fills up. Losing its lines is better than crashing.
  process.stderr.on("error", () => {});
  // What Next and other libraries print goes into the log, since standard output is for results.
  const levels = { log: "info", warn: "warn", error: "error" } as const;
  for (const method of ["log", "warn", "error"] as const)
    console[method] = (...parts) => logger[levels[method]](format(...parts));
  try {
    const resolved = { port, choice, folder, settings };
    const url = await startServer({ ...options, ...resolved, logger, onStop, openLocalNetwork });
    process.stdout.write(`Ready: ${url}\n`);
  } catch (error) {
    await stopAll();
    if (!isWriteFailure(error)) throw error;
    const message = `${CANNOT_WRITE_MESSAGE} Make room, and start it again. (${formatError(error)})`;
    throw new Error(message, { cause: error });
  }
}

async function openLocalNetwork(
  db: Database,
  { folder, logger, onStop }: ServerOptions,
): Promise<NetworkProvider> {
  const local = await startLocalNetwork(folder);
  const blobs = databaseBlobStore(db);
  const onError = (agent: string, error: unknown) => logger.error({ agent }, formatError(error));
  return {
    ...local,
    rpc: local.chain.rpc,
    onBlock: local.chain.onBlock,
    wasPausedSince: local.chain.wasPausedSince,
    blobs,
    checkBlobs: () => findBlob(db, zeroHash),
    startAgents: (urls) => startDemoAgents({ ...urls, local, blobs, folder, onError }, onStop),
  };
}
