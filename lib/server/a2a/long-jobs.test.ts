import { afterEach, expect, test, vi } from "vitest";
import { eventStreamResponse } from "../http/event-stream";
import { getReplyWaitMs } from "./waiting";

afterEach(() => vi.useRealTimers());

test.each([
  ["any caller", { principal: { replyWindow: 300 } }, 295_000],
  ["a Hermes Agent", { principal: { replyWindow: 300 }, hermesAgent: true }, 95_000],
  [
    "a Hermes Agent whose token has a window",
    { principal: { replyWindow: 600, ownWindow: true }, hermesAgent: true },
    595_000,
  ],
  ["the legacy client", { principal: { replyWindow: 300 }, dialect: "legacy" }, 95_000],
])("%s gets a response before it times out", (_, context, ms) => {
  expect(getReplyWaitMs(context)).toBe(ms);
});

test("a stream is never silent for the Python client's five seconds", async () => {
  vi.useFakeTimers();
  const silent = { next: () => new Promise(() => {}) };
  const times = [Date.now()];
  void eventStreamResponse({}, silent).body.pipeTo(
    new WritableStream({ write: () => void times.push(Date.now()) }),
  );
  await vi.advanceTimersByTimeAsync(12_000);
  const gaps = [...times.slice(1), Date.now()].map((time, index) => time - times[index]);
  expect(Math.max(...gaps)).toBe(2000);
});
