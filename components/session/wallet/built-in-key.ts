import type { Hex } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { saveTextFile } from "@/components/ui/files";
import { formatWalletFile, parseWalletFile } from "@/lib/protocol/wallet-file";

// This key is random and cannot be derived again, so Lock does not wipe it.
const STORAGE_KEY = "hermes.built-in-wallet";

export const getBuiltInKey = (): Hex | undefined =>
  (localStorage.getItem(STORAGE_KEY) as Hex | null) ?? undefined;

export function ensureBuiltInKey(): void {
  if (!getBuiltInKey()) localStorage.setItem(STORAGE_KEY, generatePrivateKey());
}

export function exportBuiltInKey(): void {
  const key = getBuiltInKey();
  if (key) saveTextFile("hermes-wallet.json", formatWalletFile(key));
}

/** Downloads the current key as a file before replacing it, so that it is not lost. */
export function importBuiltInKey(fileText: string): void {
  const key = parseWalletFile(fileText);
  if (key !== getBuiltInKey()) exportBuiltInKey();
  localStorage.setItem(STORAGE_KEY, key);
}
