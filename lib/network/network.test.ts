import { custom } from "viem";
import { expect, test } from "vitest";
import { createChainClient, readHeadNumber } from "./network";

test("reading the head never reuses an in-flight request", async () => {
  let head = 0;
  const chain = createChainClient({ contracts: {} }, custom({ request: async () => `0x${++head}` }));
  expect(await Promise.all([readHeadNumber(chain), readHeadNumber(chain)])).toEqual([1, 2]);
});
