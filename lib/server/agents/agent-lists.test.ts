import { expect, test } from "vitest";
import { testDatabase } from "../db/database.fixture";
import { createAgentList, readSealedAgentList, updateAgentList } from "./agent-lists";

const sealed = (ciphertext) => ({ ciphertext, nonce: "n" });

test("a list is written by compare-and-swap, and never again once its seed is retired", async () => {
  const db = await testDatabase();
  expect(await createAgentList(db, "id", "a.eth", sealed("first"))).toBe(true);
  expect(await createAgentList(db, "id", "b.eth", sealed("other"))).toBe(false);
  expect(await updateAgentList(db, "id", 2, sealed("stale"))).toBe(false);
  expect(await readSealedAgentList(db, "id")).toEqual({ revision: 1, sealed: sealed("first") });
  expect(await updateAgentList(db, "id", 1, null)).toBe(true);
  expect(await updateAgentList(db, "id", 2, sealed("late"))).toBe(false);
  expect(await readSealedAgentList(db, "id")).toEqual({ revision: 2, sealed: null });
});

test("one name cannot fill the database with lists", async () => {
  const db = await testDatabase();
  for (let id = 0; id < 128; id++) await createAgentList(db, `${id}`, "a.eth", sealed("x"));
  await expect(createAgentList(db, "more", "a.eth", sealed("x"))).rejects.toThrow("limit of 128");
});
