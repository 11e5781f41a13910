import fc from "fast-check";
import { expect, test } from "vitest";
import { binByArrival, binByDuration, countInBin } from "./bins";

const NOW = Date.UTC(2026, 0, 1);
const task = (age, took, state = "completed") => ({ state, createdAt: NOW - age, endedAt: NOW - age + took });

test("each task is in the bin for its arrival time, however old", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(2 ** 31 - 1)), (ages) => {
      const tasks = ages.map((age) => task(age, 0));
      for (const bin of binByArrival(tasks, NOW)) {
        const inside = tasks.filter(({ createdAt }) => createdAt >= bin.from && createdAt < bin.to);
        expect(countInBin(bin)).toBe(inside.length);
      }
    }),
  );
});

test("durations are split at the reply window, and a rejection is not a failure", () => {
  const running = { state: "working", createdAt: NOW, endedAt: null };
  const bins = binByDuration([task(0, 44_000), task(0, 45_000, "rejected"), running], 45_000);
  expect(bins.filter(countInBin)).toMatchObject([
    { from: 30_000, to: 45_000, completed: 1, rejected: 0 },
    { from: 45_000, to: 60_000, completed: 0, failed: 0, rejected: 1 },
  ]);
});
