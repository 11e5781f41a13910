import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { onTestFinished } from "vitest";
import { openDatabase } from "./database";
import { connectPostgres, openPostgres } from "./postgres";

/** Creates a database on the PostgreSQL server in `TEST_DATABASE_URL`, and returns its URL. */
export async function testDatabaseUrl() {
  const url = new URL(process.env.TEST_DATABASE_URL);
  const { db } = await connectPostgres(url.href);
  url.pathname = `test_${randomUUID().slice(0, 8)}`;
  await sql`create database ${sql.id(url.pathname.slice(1))}`.execute(db);
  await db.destroy();
  return url.href;
}

/** An empty database for one test: PostgreSQL with `TEST_DATABASE_URL`, and otherwise SQLite. */
export async function testDatabase() {
  const db = process.env.TEST_DATABASE_URL
    ? (await openPostgres(await testDatabaseUrl())).db
    : await openDatabase(":memory:");
  onTestFinished(() => db.destroy());
  return db;
}
