import * as z from "zod";
import { addressField, bytes32Field } from "./fields";
import { formatSecretFile, parseSecretFile } from "./secret-file";

const recoverySchema = z.object({
  kind: z.literal("hermes-console/recovery"),
  v: z.literal(1),
  wallet: addressField,
  chainId: z.int(),
  seed: bytes32Field,
  /** The seeds that "Replace all keys" has retired, oldest first. */
  formerSeeds: z.array(bytes32Field).default([]),
});

/** A random seed that replaces the unlock signature, for wallets whose signatures are not deterministic. */
export type RecoverySeed = Omit<z.infer<typeof recoverySchema>, "kind" | "v">;

export const formatRecoveryFile = ({ wallet, chainId, seed, formerSeeds }: RecoverySeed): string =>
  formatSecretFile({ kind: "hermes-console/recovery", v: 1, wallet, chainId, seed, formerSeeds });

export const parseRecoveryFile = (text: string): RecoverySeed =>
  parseSecretFile(recoverySchema, text, "recovery file");
