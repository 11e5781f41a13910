import type { MessageStep, MessageStepOutcome } from "@/lib/api/runners";
import type { Database } from "../db/database";

const NO_REPLY = "";

type Step<Name> = Extract<MessageStep, { step: Name }>;

/**
 * The lease only selects which runner should try. A message's turn and its reply are each granted by one
 * atomic write, so each happens once even if two runners both believe that they hold the lease.
 */
export function applyMessageStep(
  db: Database,
  endpointId: string,
  step: MessageStep,
): Promise<MessageStepOutcome> {
  if (step.step === "claim") return claim(db, endpointId, step);
  return step.step === "reply" ? reserveReply(db, endpointId, step) : settle(db, endpointId, step);
}

async function claim(
  db: Database,
  endpointId: string,
  { instance, message }: Step<"claim">,
): Promise<MessageStepOutcome> {
  const lease = await db
    .selectFrom("inbox_leases")
    .select("holder")
    .where("endpoint_id", "=", endpointId)
    .executeTakeFirst();
  if (lease?.holder !== instance) return { outcome: "standby" };
  const row = await db
    .insertInto("message_claims")
    .values({ endpoint_id: endpointId, id: message.id, block_time: message.time, instance })
    // This no-op update makes `returning` give the existing row.
    .onConflict((conflict) =>
      conflict.columns(["endpoint_id", "id"]).doUpdateSet({ endpoint_id: endpointId }),
    )
    .returningAll()
    .executeTakeFirstOrThrow();
  if (row.reply_id === null)
    return row.instance === instance
      ? { outcome: "granted" }
      : { outcome: "interrupted", begunBy: row.instance };
  if (row.reply === null) return { outcome: "taken" };
  return { outcome: "interrupted", reply: { id: row.reply_id, sealed: JSON.parse(row.reply) } };
}

async function reserveReply(
  db: Database,
  endpointId: string,
  { message, reply }: Step<"reply">,
): Promise<MessageStepOutcome> {
  const reserved = { reply_id: reply.id, reply: JSON.stringify(reply.sealed) };
  const written = await db
    .insertInto("message_claims")
    .values({ endpoint_id: endpointId, id: message.id, block_time: message.time, instance: "", ...reserved })
    .onConflict((conflict) =>
      conflict
        .columns(["endpoint_id", "id"])
        .doUpdateSet(reserved)
        .where(({ or, eb }) =>
          or([eb("message_claims.reply_id", "is", null), eb("message_claims.reply_id", "=", reply.id)]),
        ),
    )
    .returning("id")
    .execute();
  return { outcome: written.length > 0 ? "granted" : "taken" };
}

async function settle(
  db: Database,
  endpointId: string,
  { messages }: Step<"settle">,
): Promise<MessageStepOutcome> {
  // PostgreSQL refuses to update one row twice in a statement.
  const distinct = new Map(messages.map(({ id, time }) => [id, time]));
  await db
    .insertInto("message_claims")
    .values(
      [...distinct].map(([id, time]) => ({
        endpoint_id: endpointId,
        id,
        block_time: time,
        instance: "",
        reply_id: NO_REPLY,
      })),
    )
    .onConflict((conflict) =>
      conflict
        .columns(["endpoint_id", "id"])
        .doUpdateSet({ reply_id: NO_REPLY })
        .where("message_claims.reply_id", "is", null),
    )
    .execute();
  return { outcome: "granted" };
}
