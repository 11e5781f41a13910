import { createHmac } from "node:crypto";
import type { Database } from "./database";
import { readFact, setFact, settleFact } from "./facts";

/** Each instance records a heartbeat at least every second, so a longer gap means that none was running. */
export const SILENCE_MS = 10_000;

export const readSilence = async (db: Database, now: number): Promise<number> =>
  now - Number((await readFact(db, "alive")) ?? 0);

export const noteAlive = (db: Database, now: number): Promise<void> => setFact(db, "alive", `${now}`);

const fingerprintOf = (secret: string): string =>
  createHmac("sha256", secret).update("fingerprint").digest("hex");

export const isSecretOf = async (db: Database, secret: string): Promise<boolean> =>
  [undefined, fingerprintOf(secret)].includes(await readFact(db, "secret"));

export const OTHER_SECRET =
  "The data was written under another secret, so its sessions, webhooks and stored tokens are unusable.";

/** Records the secret's fingerprint. A new secret is accepted only while no other instance is running. */
export async function adoptSecret(db: Database, secret: string): Promise<{ changed: boolean }> {
  const fingerprint = fingerprintOf(secret);
  if ((await settleFact(db, "secret", fingerprint)) === fingerprint) return { changed: false };
  if ((await readSilence(db, Date.now())) < SILENCE_MS)
    throw new Error("Another instance is running with another secret. Set the same HERMES_SECRET on all.");
  await setFact(db, "secret", fingerprint);
  return { changed: true };
}
