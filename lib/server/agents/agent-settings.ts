import type { SealedRevision } from "@/lib/api/account";
import type { SealedText } from "@/lib/protocol/box";
import type { Database } from "../db/database";

export async function readAgentSettings(db: Database, name: string): Promise<SealedRevision> {
  const row = await db.selectFrom("agent_settings").selectAll().where("name", "=", name).executeTakeFirst();
  if (!row) return { revision: 0, sealed: null };
  return { revision: row.revision, sealed: { nonce: row.nonce, ciphertext: row.ciphertext } };
}

/** Compare-and-swap on `revision`. Returns false on a conflict. */
export async function writeAgentSettings(
  db: Database,
  name: string,
  revision: number,
  sealed: SealedText,
): Promise<boolean> {
  const next = { ...sealed, revision: revision + 1 };
  const insert = db.insertInto("agent_settings").values({ name, ...next });
  const update = db.updateTable("agent_settings").set(next).where("name", "=", name);
  const query =
    revision === 0
      ? insert.onConflict((conflict) => conflict.doNothing()).returning("name")
      : update.where("revision", "=", revision).returning("name");
  return (await query.execute()).length > 0;
}
