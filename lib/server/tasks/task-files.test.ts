import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { testDatabase } from "../db/database.fixture";
import {
  findTaskFile,
  holdsCredential,
  pruneTaskFiles,
  saveTaskFileChunk,
  streamTaskFile,
} from "./task-files";

const file = (id, age = 0) => ({
  id,
  endpoint_id: "e",
  task_id: null,
  media_type: "text/plain",
  created_at: Date.now() - age,
});

test("a chunk that is sent twice is stored once, and only an old file is pruned", async () => {
  const db = await testDatabase();
  for (const [position, piece] of [
    [0, "one "],
    [1, "two"],
    [1, "again"],
  ])
    await saveTaskFileChunk(db, file("new"), position, Buffer.from(piece));
  await saveTaskFileChunk(db, file("old", 120_000), 0, Buffer.from("gone"));
  await pruneTaskFiles(db, 60_000);
  expect([await text(streamTaskFile(db, "new")), await text(streamTaskFile(db, "old"))]).toEqual([
    "one two",
    "",
  ]);
  expect(await findTaskFile(db, "old")).toBeUndefined();
});

test("a credential is found across the edge between two chunks", async () => {
  const db = await testDatabase();
  const [start, end] = ["token ghp_", `${"aB3x9Qz7L".repeat(4)} end`].map((piece) => Buffer.from(piece));
  await saveTaskFileChunk(db, file("f"), 0, start);
  expect([await holdsCredential(db, "other", 1, end), await holdsCredential(db, "f", 1, end)]).toEqual([
    false,
    true,
  ]);
});
