import type { Hex } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import * as z from "zod";
import { privateKeyField } from "./fields";
import { formatSecretFile, parseSecretFile } from "./secret-file";

const walletSchema = z.object({
  kind: z.literal("hermes-console/wallet"),
  v: z.literal(1),
  privateKey: privateKeyField,
});

/** The backup file of the built-in wallet. `address` is included only for a person who reads it. */
export function formatWalletFile(privateKey: Hex): string {
  const address = privateKeyToAddress(privateKey);
  return formatSecretFile({ kind: "hermes-console/wallet", v: 1, address, privateKey });
}

export const parseWalletFile = (text: string): Hex =>
  parseSecretFile(walletSchema, text, "wallet file").privateKey;
