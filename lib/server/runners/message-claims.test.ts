import { expect, test } from "vitest";
import { testDatabase } from "../db/database.fixture";
import { applyMessageStep } from "./message-claims";

const [first, second] = ["1", "2"].map((id) => ({ id, time: 1 }));
const reply = (id) => ({ id, sealed: { nonce: "n", ciphertext: id } });

test("a message gets one turn and one reply, and settling it leaves a reserved reply alone", async () => {
  const db = await testDatabase();
  await db.insertInto("inbox_leases").values({ endpoint_id: "agent", holder: "a" }).execute();
  const apply = (step, more) => applyMessageStep(db, "agent", { step, message: first, ...more });

  expect(await apply("claim", { instance: "b" })).toEqual({ outcome: "standby" });
  expect(await apply("claim", { instance: "a" })).toEqual({ outcome: "granted" });
  await db.updateTable("inbox_leases").set({ holder: "b" }).execute();
  expect(await apply("claim", { instance: "b" })).toEqual({ outcome: "interrupted", begunBy: "a" });

  const outcomes = [];
  for (const id of ["x", "y", "x"]) outcomes.push((await apply("reply", { reply: reply(id) })).outcome);
  expect(outcomes).toEqual(["granted", "taken", "granted"]);

  await apply("settle", { messages: [first, second, second] });
  expect(await apply("claim", { instance: "b" })).toEqual({ outcome: "interrupted", reply: reply("x") });
  expect(await apply("claim", { instance: "b", message: second })).toEqual({ outcome: "taken" });
  expect(await apply("reply", { message: second, reply: reply("z") })).toEqual({ outcome: "taken" });
});
