import type { Address } from "viem";
import type { NetworkFacts } from "@/lib/network/descriptor";
import type { RpcEndpoint } from "@/lib/network/json-rpc";
import type { BlobStore } from "@/lib/network/network";
import type { Host } from "./a2a/host";
import type { Database } from "./database";

/** What the running console holds. The `start` command makes it, and route handlers use it. */
export type ServerContext = {
  db: Database;
  blobs: BlobStore;
  secret: string;
  facts: NetworkFacts;
  rpc: RpcEndpoint;
  host: Host;
  faucet?: (address: Address) => Promise<void>;
};

// Next bundles route handlers apart from the command, so the two share no module, only the process.
// That keeps native addons out of Next's build. It also means that `instanceof` does not cross over.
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
