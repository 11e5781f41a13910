import { expect, test } from "vitest";
import { batchedRead } from "./batched-read";
import { testDatabase } from "./database.fixture";
import { setMetadata } from "./metadata";

test("reads that are made together share a query, and a later one sees a later write", async () => {
  const [db, other] = [await testDatabase(), await testDatabase()];
  const queries = [];
  const read = batchedRead(
    (from, names) => {
      queries.push(names);
      return from.selectFrom("facts").selectAll().where("name", "in", names).execute();
    },
    (row) => row.name,
  );
  const valuesOf = async (from, name) => (await read(from, name)).map(({ value }) => value);
  await setMetadata(db, "probe", "first");

  const together = [
    valuesOf(db, "probe"),
    valuesOf(db, "missing"),
    valuesOf(db, "probe"),
    valuesOf(other, "probe"),
  ];
  expect(await Promise.all(together)).toEqual([["first"], [], ["first"], []]);
  expect(queries).toEqual([["probe", "missing"], ["probe"]]);

  await setMetadata(db, "probe", "second");
  expect(await valuesOf(db, "probe")).toEqual(["second"]);
});
