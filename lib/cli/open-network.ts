import { zeroHash } from "viem";
import { type LocalNetwork, startLocalNetwork } from "@/lib/localnet/local-network";
import { parseConsoleUrl } from "@/lib/network/console-network";
import type { Backing } from "@/lib/server/backing";
import { databaseBlobs, findBlob } from "@/lib/server/blob-store";
import type { Database } from "@/lib/server/database";
import { joinNetwork } from "@/lib/server/joined-network";
import type { Settings } from "@/lib/server/settings";

export type NetworkChoice = { kind: "local" } | { kind: "joined"; url: string };

/** What `--network` stands for. */
export function chooseNetwork(typed: string): NetworkChoice {
  if (typed.trim().toLowerCase() === "local") return { kind: "local" };
  return { kind: "joined", url: parseConsoleUrl(typed) };
}

type Place = { folder: string; db: Database; settings: Settings };

export async function openNetwork(
  choice: NetworkChoice,
  { folder, db, settings }: Place,
): Promise<Backing & { local?: LocalNetwork; stop?(): Promise<void> }> {
  if (choice.kind === "joined") {
    const joined = await joinNetwork(choice.url, settings.HERMES_JOIN_TOKEN);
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
