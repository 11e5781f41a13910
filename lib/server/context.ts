import type { EgressPolicy } from "@/lib/a2a/guards/egress";
import type { HealthReport } from "@/lib/api/network";
import type { ChainClient } from "@/lib/network/network";
import type { EndpointStore } from "./agents/endpoints";
import type { RateLimiters } from "./auth/rate-limits";
import type { SessionStore } from "./auth/session-store";
import type { NameOwnerLookup } from "./chain/name-owners";
import type { ChainOutageDetector } from "./chain/outage-detector";
import type { Logger } from "./config/logger";
import type { ServerSettings } from "./config/settings";
import type { OpenStreams } from "./events/open-streams";
import type { IncomingRequest } from "./http/request";
import type { HttpServer } from "./http/server";
import type { NetworkProvider } from "./networks/provider";
import type { HomeChannels } from "./notifications/home-channels";
import type { TaskLog } from "./tasks/task-log";

/** The running console's shared state. `startServer` creates it, and route handlers read it. */
export interface ServerContext
  extends EndpointStore,
    Pick<NetworkProvider, "config" | "rpc" | "blobs" | "faucet"> {
  secret: string;
  settings: ServerSettings;
  logger: Logger;
  taskLog: TaskLog;
  sessions: SessionStore;
  limits: RateLimiters;
  openStreams: OpenStreams;
  lookUpOwner: NameOwnerLookup;
  chainOutage: ChainOutageDetector;
  /** Which IP addresses outbound calls may connect to. */
  egress: EgressPolicy;
  homeChannels: HomeChannels;
  whenClosed: HttpServer["whenClosed"];
  readSectorPrice?(): Promise<bigint>;
  checkHealth(): Promise<HealthReport>;
}

export type RouteContext = ServerContext & IncomingRequest & { chain: ChainClient };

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
