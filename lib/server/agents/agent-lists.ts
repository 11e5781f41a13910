import type { SealedRevision } from "@/lib/api/account";
import type { SealedText } from "@/lib/protocol/box";
import type { Database } from "../db/database";
import { HttpError } from "../http/responses";

/** A wallet has two lists for each seed that it has had, and three documents for each pairing. */
const MAX_LISTS_PER_NAME = 128;

/** A saved revision with no ciphertext means that the seed was replaced. */
export async function readSealedAgentList(db: Database, id: string): Promise<SealedRevision> {
  const row = await db.selectFrom("agent_lists").selectAll().where("id", "=", id).executeTakeFirst();
  return { revision: row?.revision ?? 0, sealed: JSON.parse(row?.sealed ?? "null") };
}

/** Returns false if the list already exists. It counts against the quota of the agent `name`. */
export async function createAgentList(
  db: Database,
  id: string,
  name: string,
  sealed: SealedText | null,
): Promise<boolean> {
  const others = await db.selectFrom("agent_lists").select("id").where("filed_for", "=", name).execute();
  if (others.length >= MAX_LISTS_PER_NAME)
    throw new HttpError(403, `${name} is at the limit of ${MAX_LISTS_PER_NAME} stored lists and pairings.`);
  const created = await db
    .insertInto("agent_lists")
    .values({ id, revision: 1, filed_for: name, sealed: sealed && JSON.stringify(sealed) })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .execute();
  return created.length > 0;
}

/** Compare-and-swap on `revision`. Returns false on a conflict, or if the list's seed was replaced. */
export async function updateAgentList(
  db: Database,
  id: string,
  revision: number,
  sealed: SealedText | null,
): Promise<boolean> {
  const updated = await db
    .updateTable("agent_lists")
    .set({ revision: revision + 1, sealed: sealed && JSON.stringify(sealed) })
    .where("id", "=", id)
    .where("revision", "=", revision)
    .where("sealed", "is not", null)
    .returning("id")
    .execute();
  return updated.length > 0;
}
