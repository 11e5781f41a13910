import { zeroHash } from "viem";
import { type LocalNetwork, startLocalNetwork } from "@/lib/localnet/local-network";
import { databaseBlobStore, findBlob } from "@/lib/server/blobs/database-store";
import type { Logger } from "@/lib/server/config/logger";
import type { ServerSettings } from "@/lib/server/config/settings";
import type { Database } from "@/lib/server/db/database";
import type { NetworkChoice } from "@/lib/server/networks/choice";
import { joinNetwork } from "@/lib/server/networks/joined";
import type { NetworkProvider } from "@/lib/server/networks/provider";
import { openPublicNetwork } from "@/lib/server/networks/public";

type OpenNetworkOptions = { folder: string; db: Database; settings: ServerSettings; logger: Logger };

export async function openNetwork(
  choice: NetworkChoice,
  options: OpenNetworkOptions,
): Promise<NetworkProvider & { local?: LocalNetwork }> {
  const { folder, db, settings } = options;
  if (choice.kind === "public") return openPublicNetwork(choice, options);
  if (choice.kind === "joined") {
    const joined = await joinNetwork(choice.url, settings);
    await joined.checkBlobs();
    return joined;
  }
  const local = await startLocalNetwork(folder);
  return {
    ...local,
    local,
    rpc: local.chain.rpc,
    blobs: databaseBlobStore(db),
    checkBlobs: () => findBlob(db, zeroHash),
  };
}
