import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { CLIENT_INFO_HEADER } from "./client-info";
import { readBody } from "./request";

const MIB = 2 ** 20;
const PIECE = new Uint8Array(2 * MIB);

beforeEach(() => vi.useFakeTimers());
afterEach(async () => {
  await vi.runAllTimersAsync();
  vi.useRealTimers();
});

/** A request whose body the test writes. `outcome` becomes the body's length, or the refusal's status. */
function upload({ token, address = "10.0.0.1", length = 4 * MIB } = {}) {
  let stream: ReadableStreamDefaultController;
  const body = new ReadableStream({
    start(controller) {
      stream = controller;
    },
  });
  const headers = new Headers({ [CLIENT_INFO_HEADER]: JSON.stringify({ address }) });
  if (length) headers.set("content-length", `${length}`);
  if (token) headers.set("authorization", `Bearer ${token}`);
  const request = {
    outcome: "waiting",
    async write(bytes, { last = false } = {}) {
      stream.enqueue(bytes);
      if (last) stream.close();
      await vi.advanceTimersByTimeAsync(0);
      return request;
    },
    hangUp: () => stream.error(new Error("aborted")),
  };
  readBody({ headers, body }).then(
    (bytes) => Object.assign(request, { outcome: bytes.length }),
    (error) => Object.assign(request, { outcome: error.status ?? error.message, error }),
  );
  return request;
}

/** Starts `count` uploads that stall halfway, and returns those that were not rejected. */
async function stall(count, whose) {
  const requests = [];
  for (let n = 0; n < count; n++) requests.push(await upload(whose(n)).write(PIECE));
  for (const { outcome } of requests) expect(["waiting", 429]).toContain(outcome);
  return requests.filter(({ outcome }) => outcome === "waiting");
}

test("a body that stalls, or never begins, gets 408 after 15 seconds", async () => {
  const requests = [await upload().write(PIECE), upload(), await upload({ length: 0 }).write(PIECE)];
  await vi.advanceTimersByTimeAsync(14_999);
  expect(requests.map(({ outcome }) => outcome)).toEqual(["waiting", "waiting", "waiting"]);
  await vi.advanceTimersByTimeAsync(1);
  expect(requests.map(({ outcome }) => outcome)).toEqual([408, 408, 408]);
});

test.each([
  [11, 12],
  [13, 408],
])("a body that trickles has two minutes (%i pauses of ten seconds)", async (pauses, outcome) => {
  const request = upload({ length: 0 });
  for (let n = 0; n < pauses; n++) {
    await request.write(Uint8Array.of(1));
    await vi.advanceTimersByTimeAsync(10_000);
  }
  expect((await request.write(Uint8Array.of(1), { last: true })).outcome).toBe(outcome);
});

test.each([
  ["one token, from many addresses", (n) => ({ token: "a", address: `10.0.1.${n}` }), 32],
  ["one address with no token", () => ({}), 32],
  ["one address that makes up tokens", (n) => ({ token: `t${n}` }), 64],
  ["everyone", (n) => ({ address: `10.0.1.${n}` }), 128],
])("unfinished uploads are limited for %s", async (_, whose, limit) => {
  expect(await stall(100, whose)).toHaveLength(limit / 2);
  const { error } = await upload(whose(200)).write(PIECE);
  expect(error.message).toContain(`limit of ${limit} MiB`);
  const small = await upload({ ...whose(200), length: 2 }).write(Uint8Array.of(1, 2), { last: true });
  expect(small.outcome).toBe(2);
});

test("another caller is not affected, and the budget is released however an upload ends", async () => {
  const whose = () => ({ token: "a" });
  const [finished, dropped] = await stall(20, whose);
  expect(await stall(1, () => ({ token: "b" }))).toHaveLength(1);
  expect((await finished.write(PIECE, { last: true })).outcome).toBe(4 * MIB);
  dropped.hangUp();
  await vi.advanceTimersByTimeAsync(0);
  expect(await stall(20, whose)).toHaveLength(2);
  await vi.advanceTimersByTimeAsync(15_000);
  expect(await stall(20, whose)).toHaveLength(16);
});
