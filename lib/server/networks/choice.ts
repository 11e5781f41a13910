import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { parseConsoleUrl } from "@/lib/network/console-network";
import { defaultNetworkId, descriptorSchema, type NetworkFacts, webUrl } from "@/lib/network/descriptor";
import { SEPOLIA, SEPOLIA_RPC_URL } from "@/lib/network/sepolia";
import { parseSavedFile } from "@/lib/protocol/saved-file";
import { textOfFile } from "@/lib/protocol/text";
import { defaultDataFolder } from "../data-folder";

export type PublicNetwork = { kind: "public"; facts: NetworkFacts; rpcUrl?: string; blobsUrl?: string };

export type NetworkChoice = { kind: "local" } | { kind: "joined"; url: string } | PublicNetwork;

const fileSchema = descriptorSchema.partial({ networkId: true, name: true }).extend({
  fromBlock: z.int().min(0).default(0),
  rpcUrl: webUrl.optional(),
  blobsUrl: webUrl.optional(),
});

const AN_ADDRESS = /:\/\/|^(localhost|[\d.]+|\[.*\]|[\w.-]+(?=:\d))(:\d+)?(\/|$)/i;

export function chooseNetwork(input: string): NetworkChoice {
  const typed = input.trim();
  if (typed.toLowerCase() === "local") return { kind: "local" };
  if (typed.toLowerCase() === "sepolia") return { kind: "public", facts: SEPOLIA, rpcUrl: SEPOLIA_RPC_URL };
  if (existsSync(typed)) return parseDescriptor(textOfFile(typed, readFileSync(typed)));
  if (AN_ADDRESS.test(typed) && !typed.startsWith("."))
    return { kind: "joined", url: parseConsoleUrl(typed) };
  throw new Error(
    `--network takes local, sepolia, a descriptor file or a console's URL. There is no file "${typed}".`,
  );
}

/** A network from a descriptor file is public: it has no faucet, free names or demo agents. */
function parseDescriptor(text: string): PublicNetwork {
  const file = parseSavedFile(fileSchema, text, "network descriptor");
  const { chainId, fromBlock, rpcUrl, blobsUrl, explorerUrl, ensAppUrl, restoredAt } = file;
  const { registrar: _, ...contracts } = file.contracts;
  const { networkId = defaultNetworkId(chainId, contracts.inbox), name = `Chain ${chainId}` } = file;
  const facts = { networkId, name, chainId, fromBlock, contracts, explorerUrl, ensAppUrl, restoredAt };
  return { kind: "public", facts: { ...facts, demoAgents: [] }, rpcUrl, blobsUrl };
}

/** Each network has its own default folder, because a folder's data belongs to one network. */
export function dataFolderOf(choice: NetworkChoice, typed: string | undefined): string {
  if (typed || choice.kind === "local") return resolve(typed ?? defaultDataFolder());
  const name = choice.kind === "public" ? choice.facts.networkId : new URL(choice.url).host;
  return join(defaultDataFolder(), "networks", name.replace(/[^\w.-]/g, "_"));
}
