import { custom } from "viem";
import { expect, test } from "vitest";
import { connectLedger, readHead } from "./network";

test("reading the head never reuses an in-flight request", async () => {
  let head = 0;
  const ledger = connectLedger({ contracts: {} }, custom({ request: async () => `0x${++head}` }));
  expect(await Promise.all([readHead(ledger), readHead(ledger)])).toEqual([1, 2]);
});
