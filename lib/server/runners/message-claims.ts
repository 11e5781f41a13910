import type { MessageStep, MessageStepOutcome } from "@/lib/api/runners";
import type { Database } from "../db/database";
import type { Tables } from "../db/tables";
import { selectInboxLease } from "./heartbeat";

const NO_REPLY = "";

type Claim = Tables["message_claims"];

/**
 * The lease only selects which runner should try. A message's turn and its reply are each granted by one
 * atomic write, so each happens once even if two runners both believe that they hold the lease.
 */
export async function applyMessageStep(
  db: Database,
  endpoint_id: string,
  step: MessageStep,
): Promise<MessageStepOutcome> {
  if (step.step === "claim") return claimTurn(db, endpoint_id, step);
  if (step.step === "read") return readReply(db, endpoint_id, step.message.id);

  /** Sets the messages' reply, except where one with another id is set. Returns the rows written. */
  const setReply = (messages: { id: string; time: number }[], reply: Pick<Claim, "reply_id" | "reply">) =>
    db
      .insertInto("message_claims")
      .values(messages.map(({ id, time }) => ({ endpoint_id, id, block_time: time, instance: "", ...reply })))
      .onConflict((conflict) =>
        conflict
          .columns(["endpoint_id", "id"])
          .doUpdateSet(reply)
          .where((eb) =>
            eb("message_claims.reply_id", "is", null).or("message_claims.reply_id", "=", reply.reply_id),
          ),
      )
      .returning("id")
      .execute();

  if (step.step === "reply") {
    const { id, sealed } = step.reply;
    const written = await setReply([step.message], { reply_id: id, reply: JSON.stringify(sealed) });
    return { outcome: written.length > 0 ? "granted" : "taken" };
  }
  // PostgreSQL refuses to update one row twice in a statement.
  const distinct = new Map(step.messages.map((message) => [message.id, message]));
  await setReply([...distinct.values()], { reply_id: NO_REPLY, reply: null });
  return { outcome: "granted" };
}

async function readReply(db: Database, endpointId: string, id: string): Promise<MessageStepOutcome> {
  const query = db.selectFrom("message_claims").selectAll().where("endpoint_id", "=", endpointId);
  const { reply_id, reply } = (await query.where("id", "=", id).executeTakeFirst()) ?? {};
  return {
    outcome: "granted",
    reply: reply_id && reply ? { id: reply_id, sealed: JSON.parse(reply) } : undefined,
  };
}

async function claimTurn(
  db: Database,
  endpoint_id: string,
  { instance, message }: Extract<MessageStep, { step: "claim" }>,
): Promise<MessageStepOutcome> {
  const lease = await selectInboxLease(db, endpoint_id).executeTakeFirst();
  if (lease?.holder !== instance) return { outcome: "standby" };
  const row = await db
    .insertInto("message_claims")
    .values({ endpoint_id, id: message.id, block_time: message.time, instance })
    // This no-op update makes `returning` give the existing row.
    .onConflict((conflict) => conflict.columns(["endpoint_id", "id"]).doUpdateSet({ endpoint_id }))
    .returningAll()
    .executeTakeFirstOrThrow();
  if (row.reply_id === null && row.instance === instance) return { outcome: "granted" };
  if (row.reply_id === null) return { outcome: "interrupted", begunBy: row.instance };
  if (row.reply === null) return { outcome: "taken" };
  return { outcome: "interrupted", reply: { id: row.reply_id, sealed: JSON.parse(row.reply) } };
}
