import { custom } from "viem";
import { expect, test } from "vitest";
import { connectLedger, readHead } from "./network";

test("a head is never older than the moment at which it was asked for", async () => {
  let head = 0;
  const ledger = connectLedger({ contracts: {} }, custom({ request: async () => `0x${++head}` }));
  expect(await Promise.all([readHead(ledger), readHead(ledger)])).toEqual([1, 2]);
});
