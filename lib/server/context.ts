import type { SessionStore } from "./auth/session-store";
import type { ChainOutageDetector } from "./chain/outage-detector";
import type { Logger } from "./config/logger";
import type { ServerSettings } from "./config/settings";
import type { Database } from "./db/database";
import type { HealthReport } from "./http/health";
import type { NetworkProvider } from "./networks/provider";
import type { Services } from "./services";

/** The running console's shared state. The `start` command creates it, and route handlers read it. */
export type ServerContext = Pick<NetworkProvider, "config" | "rpc" | "blobs" | "faucet"> & {
  db: Database;
  secret: string;
  settings: ServerSettings;
  logger: Logger;
  services: Services;
  sessions: SessionStore;
  chainOutage: ChainOutageDetector;
  checkHealth(): Promise<HealthReport>;
};

// Next bundles route handlers separately from the command, so the two share `globalThis` but no modules. That
// keeps native addons out of Next's build. It also means that `instanceof` fails across the two bundles.
const KEY = Symbol.for("hermes-console.context");

export function setServerContext(context: ServerContext): void {
  Reflect.set(globalThis, KEY, context);
}

export function getServerContext(): ServerContext {
  const context: ServerContext | undefined = Reflect.get(globalThis, KEY);
  if (!context)
    throw new Error("Start the console with `hermes-console start` or `npm run dev`, not with `next`.");
  return context;
}
