import { zeroHash } from "viem";
import { type LocalNetwork, startLocalNetwork } from "@/lib/localnet/local-network";
import { databaseBlobs, findBlob } from "@/lib/server/blobs/table";
import type { Database } from "@/lib/server/database";
import type { Logger } from "@/lib/server/logger";
import type { Backing } from "@/lib/server/networks/backing";
import type { NetworkChoice } from "@/lib/server/networks/choice";
import { joinNetwork } from "@/lib/server/networks/joined";
import { openPublicNetwork } from "@/lib/server/networks/public";
import type { Settings } from "@/lib/server/settings";

type Place = { folder: string; db: Database; settings: Settings; logger: Logger };

export async function openNetwork(
  choice: NetworkChoice,
  place: Place,
): Promise<Backing & { local?: LocalNetwork }> {
  const { folder, db, settings } = place;
  if (choice.kind === "public") return openPublicNetwork(choice, place);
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
    blobs: databaseBlobs(db),
    checkBlobs: () => findBlob(db, zeroHash),
  };
}
