import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { databaseBlobs } from "./blob-store";
import { openDatabase } from "./database";

const folder = scratchFolder();

test("opens again with what it held", async () => {
  const file = join(folder, "again.sqlite");
  const first = await openDatabase(file);
  const root = await databaseBlobs(first).upload(Uint8Array.of(1, 0, 2));
  await first.destroy();
  const second = await openDatabase(file);
  expect([...(await databaseBlobs(second).download(root))]).toEqual([1, 0, 2]);
  await second.destroy();
});

test("refuses a database that a newer release has migrated", async () => {
  const file = join(folder, "newer.sqlite");
  const db = await openDatabase(file);
  await sql`insert into kysely_migration values ('999-future', '2099-01-01')`.execute(db);
  await db.destroy();
  await expect(openDatabase(file)).rejects.toThrow("newer release");
});
