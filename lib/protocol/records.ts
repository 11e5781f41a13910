import type { Address } from "viem";
import { addressField, base64KeyField } from "./fields";
import { tryNormalizeName } from "./names";

/** The ENS text records of the protocol. */
export const RECORD_KEY = {
  publicKey: "hermes.pubkey",
  inbox: "hermes.inbox",
  anima: "hermes.anima",
  biomeRoot: "biome.root",
  biomeVersion: "biome.version",
  animus: "biome.animus",
  /** Which root each newly published document replaced, to detect conflicts. The reference SDK lacks it. */
  lineage: "hermes.lineage",
  description: "agent-context",
  a2aEndpoint: "agent-endpoint[a2a]",
} as const;

/** What a name has published about its agent. A missing or unusable record is `undefined`. */
export type AgentRecords = { address?: Address; publicKey?: string };

export const formatInboxRecord = (contract: Address, name: string): string => `${contract}:${name}`;

/** Reads `<contract>:<name>`, and a bare `<contract>`. */
export function parseInboxRecord(value: string): { contract: Address; name?: string } | undefined {
  const [contract, name = ""] = value.trim().split(":");
  const parsed = addressField.safeParse(contract);
  return parsed.success ? { contract: parsed.data, name: tryNormalizeName(name) } : undefined;
}

export const parsePublicKeyRecord = (value: string | null | undefined): string | undefined =>
  base64KeyField.safeParse(value?.trim()).data;
