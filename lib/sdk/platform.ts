// What the SDK needs from Node. Bundlers swap this file for `platform-browser.ts`; see `package.json`.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import writeFileAtomic from "write-file-atomic";
import type { Identity } from "@/lib/client/agent";
import type { SyncCache } from "@/lib/client/cache/cache";
import { createFileCache } from "@/lib/client/cache/file-cache";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { formatError } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import type { ZeroGOptions } from "@/lib/network/storage/zerog/storage";
import { KeyError } from "@/lib/protocol/errors";
import { type KeyFile, parseKeyFile } from "@/lib/protocol/key-file";
import { formatSecretFile } from "@/lib/protocol/secret-file";

export function readKeyFile(path: string): KeyFile | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return parseKeyFile(readFileSync(path, "utf8"));
  } catch (cause) {
    throw new KeyError("BAD_KEY_FILE", `${path}: ${formatError(cause)}`, { cause });
  }
}

export function writeKeyFile(path: string, file: KeyFile): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, formatSecretFile(file), { mode: 0o600 });
}

export const openCache = (networkId: string): SyncCache =>
  createFileCache(join(envPaths("hermes-console", { suffix: "" }).cache, networkId));

/** Imported lazily, because SQLite is a native module that is needed only once an agent is opened. */
export const openStore = async (networkId: string, identity: Identity): Promise<SealedStore> =>
  (await import("./user-store")).openUserStore(networkId, identity);

/** Imported lazily, because 0G's SDK is slow to load. */
export const openZeroG = async (options: ZeroGOptions): Promise<BlobStore> =>
  (await import("@/lib/network/storage/zerog/storage")).createZeroGStorage(options);

export { fileFromPath, saveFileTo } from "./node-files";
