import { createHmac } from "node:crypto";
import type { Database } from "./database";
import { readMetadata, setMetadata, setMetadataOnce } from "./metadata";

/** Each instance records a heartbeat at least every second, so a longer gap means that none was running. */
export const INSTANCE_TIMEOUT_MS = 10_000;

export const msSinceInstanceHeartbeat = async (db: Database, now: number): Promise<number> =>
  now - Number((await readMetadata(db, "alive")) ?? 0);

export const recordInstanceHeartbeat = (db: Database, now: number): Promise<void> =>
  setMetadata(db, "alive", `${now}`);

const fingerprintOf = (secret: string): string =>
  createHmac("sha256", secret).update("fingerprint").digest("hex");

export const matchesStoredSecret = async (db: Database, secret: string): Promise<boolean> =>
  [undefined, fingerprintOf(secret)].includes(await readMetadata(db, "secret"));

export const SECRET_CHANGED_WARNING =
  "The data was written under another secret, so its sessions, webhooks and stored tokens are unusable.";

/** Records the secret's fingerprint. A new secret is accepted only while no other instance is running. */
export async function adoptSecret(db: Database, secret: string): Promise<{ changed: boolean }> {
  const fingerprint = fingerprintOf(secret);
  if ((await setMetadataOnce(db, "secret", fingerprint)) === fingerprint) return { changed: false };
  if ((await msSinceInstanceHeartbeat(db, Date.now())) < INSTANCE_TIMEOUT_MS)
    throw new Error("Another instance is running with another secret. Set the same HERMES_SECRET on all.");
  await setMetadata(db, "secret", fingerprint);
  return { changed: true };
}
