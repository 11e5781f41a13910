import { createClient, HttpRequestError, UnknownRpcError, zeroAddress } from "viem";
import { readContract } from "viem/actions";
import { expect, test } from "vitest";
import { requestConsole } from "@/lib/api/console-request";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { registryAbi } from "./abis";
import { catchRevert, formatError, getRetryAfterMs, TransientError } from "./errors";
import { endpointTransport } from "./rpc/json-rpc";

function askNodeThatSays(answer) {
  const client = createClient({ transport: endpointTransport(async () => [answer]) });
  const args = [`0x${"0".repeat(64)}`];
  return catchRevert(
    readContract(client, { address: zeroAddress, abi: registryAbi, functionName: "owner", args }),
  );
}

test.each([
  { result: "0x" },
  { error: { code: 3, message: "execution reverted", data: "0x" } },
  { error: { code: -32000, message: "execution reverted" } },
  { error: { code: -32000, message: "invalid opcode: INVALID" } },
  { error: { code: -32015, message: "VM execution error" } },
])("a revert is caught: %j", async (answer) => {
  expect(await askNodeThatSays(answer)).toBeUndefined();
});

test.each([
  { code: -32000, message: "header not found" },
  { code: -32603, message: "The provider answered with status 403." },
])("a provider error is not treated as a revert: %j", async (error) => {
  await expect(askNodeThatSays({ error })).rejects.toThrow(error.message);
});

test("a console's error keeps its Retry-After header", async () => {
  const { url } = await startLoopbackServer(() => ({
    status: 429,
    headers: { "retry-after": "40" },
    json: {},
  }));
  expect(await requestConsole(url).catch(getRetryAfterMs)).toBe(40_000);
});

test("an outage is reported with the console's own message", () => {
  const unavailable = (details) => new HttpRequestError({ url: "", status: 503, details });
  expect(formatError(unavailable('"The chain does not answer."'))).toBe("The chain does not answer.");
  expect(formatError(unavailable("Service Unavailable"))).toContain("cannot be reached");
  expect(formatError(new UnknownRpcError(new TransientError("The disk is full.")))).toBe("The disk is full.");
});
