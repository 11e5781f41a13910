import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { parseConsoleUrl } from "@/lib/api/console-network";
import {
  defaultNetworkId,
  type NetworkConfig,
  networkDescriptorSchema,
  webUrlField,
} from "@/lib/network/config";
import { SEPOLIA, SEPOLIA_RPC_URL } from "@/lib/network/sepolia";
import { parseSecretFile } from "@/lib/protocol/secret-file";
import { decodeUtf8File } from "@/lib/protocol/text";
import { defaultDataFolder } from "../db/data-folder";

export type PublicNetwork = { kind: "public"; config: NetworkConfig; rpcUrl?: string; blobsUrl?: string };

export type NetworkChoice = { kind: "local" } | { kind: "joined"; url: string } | PublicNetwork;

const fileSchema = networkDescriptorSchema.partial({ networkId: true, name: true }).extend({
  fromBlock: z.int().min(0).default(0),
  rpcUrl: webUrlField.optional(),
  blobsUrl: webUrlField.optional(),
});

const URL_OR_HOST = /:\/\/|^(localhost|[\d.]+|\[.*\]|[\w.-]+(?=:\d))(:\d+)?(\/|$)/i;

export function parseNetworkOption(input: string): NetworkChoice {
  const typed = input.trim();
  if (typed.toLowerCase() === "local") return { kind: "local" };
  if (typed.toLowerCase() === "sepolia") return { kind: "public", config: SEPOLIA, rpcUrl: SEPOLIA_RPC_URL };
  if (existsSync(typed)) return parseDescriptor(decodeUtf8File(typed, readFileSync(typed)));
  if (URL_OR_HOST.test(typed) && !typed.startsWith("."))
    return { kind: "joined", url: parseConsoleUrl(typed) };
  throw new Error(
    `--network takes local, sepolia, a descriptor file or a console's URL. There is no file "${typed}".`,
  );
}

/** A network from a descriptor file is public: it has no faucet, free names or demo agents. */
function parseDescriptor(text: string): PublicNetwork {
  const file = parseSecretFile(fileSchema, text, "network descriptor");
  const { chainId, fromBlock, rpcUrl, blobsUrl, explorerUrl, ensAppUrl, restoredAt } = file;
  const { registrar: _, ...contracts } = file.contracts;
  const { networkId = defaultNetworkId(chainId, contracts.inbox), name = `Chain ${chainId}` } = file;
  const config = { networkId, name, chainId, fromBlock, contracts, explorerUrl, ensAppUrl, restoredAt };
  return {
    kind: "public",
    config: { ...config, demoAgents: [], demoBiome: undefined, demoTeam: undefined },
    rpcUrl,
    blobsUrl,
  };
}

/** Each network has its own default folder, because a folder's data belongs to one network. */
export function resolveDataFolder(choice: NetworkChoice, typed: string | undefined): string {
  if (typed || choice.kind === "local") return resolve(typed ?? defaultDataFolder());
  const name = choice.kind === "public" ? choice.config.networkId : new URL(choice.url).host;
  return join(defaultDataFolder(), "networks", name.replace(/[^\w.-]/g, "_"));
}
