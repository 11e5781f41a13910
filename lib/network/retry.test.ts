import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { parseRetryAfter, TransientError } from "./errors";
import { backoffDelay, retryUntil, withRetry } from "./retry";

const backoff = { firstMs: 100, maxMs: 500 };

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

async function attemptTimes(error, options) {
  const [start, times] = [Date.now(), []];
  const outcome = withRetry(
    async () => {
      times.push(Date.now() - start);
      throw error;
    },
    { backoff, ...options },
  ).catch((thrown) => thrown);
  await vi.runAllTimersAsync();
  expect(await outcome).toBe(error);
  return times;
}

test("the delay doubles up to its limit, and Retry-After lengthens it by at most an hour", () => {
  expect([0, 1, 2, 3, 5000].map((retries) => backoffDelay(retries, backoff))).toEqual([
    100, 200, 400, 500, 500,
  ]);
  expect([1, 2000, Infinity].map((asked) => backoffDelay(0, backoff, asked))).toEqual([100, 2000, 3_600_000]);
});

test("a transient error is retried retryCount times, and any other is thrown at once", async () => {
  expect(await attemptTimes(new TransientError("Down"), { retryCount: 3 })).toEqual([0, 100, 300, 700]);
  expect(await attemptTimes(new Error("Wrong"))).toEqual([0]);
});

test("Retry-After is read from a response's headers or from the error", async () => {
  for (const asked of [{ headers: new Headers({ "retry-after": "7" }) }, { retryAfterMs: 7000 }])
    expect(await attemptTimes(Object.assign(new TransientError(), asked), { retryCount: 1 })).toEqual([
      0, 7000,
    ]);
});

test("an abort ends the wait, and no further attempt is made", async () => {
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 150);
  expect(await attemptTimes(new TransientError("Down"), { signal: stop.signal })).toEqual([0, 100]);
});

test("the first success is returned", async () => {
  const result = withRetry(
    async (retries) => (retries < 2 ? Promise.reject(new TransientError()) : retries),
    {
      backoff,
    },
  );
  await vi.runAllTimersAsync();
  expect(await result).toBe(2);
});

test("retryUntil returns the first result, or gives up after retryCount retries", async () => {
  const start = Date.now();
  const isLate = async () => Date.now() - start >= 300 && "done";
  const results = [1, 2].map((retryCount) => retryUntil(isLate, { backoff, retryCount }));
  await vi.runAllTimersAsync();
  expect(await Promise.all(results)).toEqual([undefined, "done"]);
});

test("Retry-After is seconds or a date, and never negative", () => {
  vi.setSystemTime(new Date("2030-01-01T00:00:00Z"));
  const headers = [
    "0",
    "2",
    "Tue, 01 Jan 2030 00:00:05 GMT",
    "Mon, 01 Jan 2029 00:00:00 GMT",
    "soon",
    "",
    null,
  ];
  expect(headers.map(parseRetryAfter)).toEqual([0, 2000, 5000, undefined, undefined, undefined, undefined]);
});
