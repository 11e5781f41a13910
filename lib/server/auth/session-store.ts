import { LRUCache } from "lru-cache";
import type { Address } from "viem";
import type { Database } from "../db/database";
import { isWriteFailure } from "../db/outages";
import { preparedQuery } from "../db/prepared";

const MAX_IN_MEMORY = 10_000;

const selectAddresses = preparedQuery((db, session: string, now: number) =>
  db
    .selectFrom("session_addresses")
    .select("address")
    .where("session", "=", session)
    .where("expires_at", ">", now),
);

/**
 * Stores sign-in nonces and sessions in the database. While it is unwritable, new ones are kept in memory,
 * because an owner must sign in to read anything. A restart loses those, and the client signs in again.
 */
export class SessionStore {
  readonly #unsavedNonces = new LRUCache<string, number>({ max: MAX_IN_MEMORY });
  readonly #unsavedSessions = new LRUCache<string, Map<Address, number>>({ max: MAX_IN_MEMORY });
  readonly #ended = new LRUCache<string, true>({ max: MAX_IN_MEMORY });

  constructor(readonly db: Database) {}

  async addNonce(nonce: string, expires_at: number): Promise<void> {
    try {
      await this.db.deleteFrom("sign_in_nonces").where("expires_at", "<", Date.now()).execute();
      await this.db.insertInto("sign_in_nonces").values({ nonce, expires_at }).execute();
    } catch (error) {
      if (!isWriteFailure(error)) throw error;
      this.#unsavedNonces.set(nonce, expires_at);
    }
  }

  /** Consumes a nonce, and returns whether it was still valid. */
  async consumeNonce(nonce: string): Promise<boolean> {
    const unsavedUntil = this.#unsavedNonces.get(nonce) ?? 0;
    if (this.#unsavedNonces.delete(nonce)) return unsavedUntil > Date.now();
    const { numDeletedRows } = await this.db
      .deleteFrom("sign_in_nonces")
      .where("nonce", "=", nonce)
      .where("expires_at", ">", Date.now())
      .executeTakeFirst();
    return numDeletedRows > 0n;
  }

  async addAddress(session: string, address: Address, expires_at: number): Promise<void> {
    try {
      await this.db.deleteFrom("session_addresses").where("expires_at", "<", Date.now()).execute();
      await this.db
        .insertInto("session_addresses")
        .values({ session, address, expires_at })
        .onConflict((conflict) => conflict.columns(["session", "address"]).doUpdateSet({ expires_at }))
        .execute();
    } catch (error) {
      if (!isWriteFailure(error)) throw error;
      const addresses = new Map(this.#unsavedSessions.get(session));
      this.#unsavedSessions.set(session, addresses.set(address, expires_at));
    }
  }

  async addressesOf(session: string): Promise<Address[]> {
    if (this.#ended.has(session)) return [];
    const rows = await selectAddresses(this.db, session, Date.now());
    const addresses = new Set(rows.map(({ address }) => address));
    for (const [address, expiresAt] of this.#unsavedSessions.get(session) ?? [])
      if (expiresAt > Date.now()) addresses.add(address);
    return [...addresses];
  }

  /** If the database is unwritable this rejects, but the session has still ended until a restart. */
  async end(session: string): Promise<void> {
    // Only a live session is remembered, so that sign-outs with made-up tokens cannot evict one.
    if ((await this.addressesOf(session)).length > 0) this.#ended.set(session, true);
    this.#unsavedSessions.delete(session);
    await this.db.deleteFrom("session_addresses").where("session", "=", session).execute();
  }
}
