import type { Hex } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { saveTextFile } from "@/components/ui/files";
import { formatWalletFile, parseWalletFile } from "@/lib/protocol/wallet-file";

// It cannot be derived again, so Lock leaves it alone.
const STORAGE_KEY = "hermes.built-in-wallet";

export const builtInKey = (): Hex | undefined =>
  (localStorage.getItem(STORAGE_KEY) as Hex | null) ?? undefined;

export function ensureBuiltInKey(): void {
  if (!builtInKey()) localStorage.setItem(STORAGE_KEY, generatePrivateKey());
}

export function exportBuiltInKey(): void {
  const key = builtInKey();
  if (key) saveTextFile("hermes-wallet.json", formatWalletFile(key));
}

/** The key that it replaces is saved to a file first. */
export function importBuiltInKey(fileText: string): void {
  const key = parseWalletFile(fileText);
  if (key !== builtInKey()) exportBuiltInKey();
  localStorage.setItem(STORAGE_KEY, key);
}
