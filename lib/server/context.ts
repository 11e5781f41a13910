import type { Host } from "./a2a/host";
import type { ChainWatch } from "./chain-watch";
import type { Database } from "./database";
import type { Health } from "./health";
import type { Logger } from "./logger";
import type { Backing } from "./networks/backing";
import type { SessionStore } from "./session-store";
import type { Settings } from "./settings";

/** The running console's shared state. The `start` command creates it, and route handlers read it. */
export type ServerContext = Pick<Backing, "facts" | "rpc" | "blobs" | "faucet"> & {
  db: Database;
  secret: string;
  settings: Settings;
  logger: Logger;
  host: Host;
  sessions: SessionStore;
  chain: ChainWatch;
  checkHealth(): Promise<Health>;
};

// Next bundles route handlers separately from the command, so the two share `globalThis` but no modules. That
// keeps native addons out of Next's build. It also means that `instanceof` fails across the two bundles.
const KEY = Symbol.for("hermes-console.context");

export function provideContext(context: ServerContext): void {
  Reflect.set(globalThis, KEY, context);
}

export function currentContext(): ServerContext {
  const context: ServerContext | undefined = Reflect.get(globalThis, KEY);
  if (!context)
    throw new Error("Start the console with `hermes-console start` or `npm run dev`, not with `next`.");
  return context;
}
