import { afterEach, expect, test, vi } from "vitest";
import { ChainOutageDetector } from "./outage-detector";

afterEach(() => vi.useRealTimers());

test.each([
  ["for a snapshot is no outage", 5000, true],
  ["that outlasts a snapshot is an outage", 1000, false],
  ["with no snapshot is an outage", -1, false],
])("a silence of six seconds %s", async (_, pausedUntil, responds) => {
  vi.useFakeTimers({ now: 0 });
  const request = () => new Promise((resolve) => setTimeout(resolve, 5999, "0x1"));
  const checking = new ChainOutageDetector({
    client: { request },
    wasPausedSince: (time) => pausedUntil >= time,
  }).check();
  await vi.advanceTimersByTimeAsync(6000);
  expect(await checking).toBe(responds);
});
