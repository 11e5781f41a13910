import { sql } from "kysely";
import { expect, test } from "vitest";
import { openDatabase } from "../db/database";
import { SessionStore } from "./session-store";

test("signing out ends a session even if the database cannot be written", async () => {
  const db = await openDatabase(":memory:");
  const sessions = new SessionStore(db);
  await sessions.addAddress("session", "0xa", Date.now() + 60_000);
  await sql`pragma query_only = on`.execute(db);
  await expect(sessions.end("session")).rejects.toThrow();
  expect(await sessions.addressesOf("session")).toEqual([]);
});

test("a session that began and ended on a full disk stays ended after many other sign-outs", async () => {
  const db = await openDatabase(":memory:");
  const sessions = new SessionStore(db);
  await sql`pragma query_only = on`.execute(db);
  await sessions.addAddress("session", "0xa", Date.now() + 60_000);
  for (const token of ["session", ...Array(10_000).keys()]) await sessions.end(`${token}`).catch(() => {});
  expect(await sessions.addressesOf("session")).toEqual([]);
});
