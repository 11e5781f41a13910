import { createHmac } from "node:crypto";
import type { Database } from "./database";
import { readFact, setFact, settleFact } from "./facts";

/** Each instance notes the time at least every second, so a longer silence means that none could. */
export const SILENCE_MS = 10_000;

/** How long it is since any instance last noted that it was running. */
export const readSilence = async (db: Database, now: number): Promise<number> =>
  now - Number((await readFact(db, "alive")) ?? 0);

export const noteAlive = (db: Database, now: number): Promise<void> => setFact(db, "alive", `${now}`);

const fingerprintOf = (secret: string): string =>
  createHmac("sha256", secret).update("fingerprint").digest("hex");

export const isSecretOf = async (db: Database, secret: string): Promise<boolean> =>
  [undefined, fingerprintOf(secret)].includes(await readFact(db, "secret"));

export const OTHER_SECRET =
  "The data was written under another secret, so its sessions, webhooks and stored tokens do not open.";

/** A new secret is taken only while no other instance runs. It says whether the secret has changed. */
export async function adoptSecret(db: Database, secret: string): Promise<{ changed: boolean }> {
  const fingerprint = fingerprintOf(secret);
  if ((await settleFact(db, "secret", fingerprint)) === fingerprint) return { changed: false };
  if ((await readSilence(db, Date.now())) < SILENCE_MS)
    throw new Error("Another instance is running with another secret. Give all the same HERMES_SECRET.");
  await setFact(db, "secret", fingerprint);
  return { changed: true };
}
