import { expect, test } from "vitest";
import { buildTimeline } from "./build-timeline";

const MESSAGE = { type: "message", message: { messageId: "m", parts: [{ text: "Work" }] } };
const events = (...list) => list.map(([at, event], index) => ({ ...event, at, seq: index + 1 }));

test("a running task's last phase extends to now", () => {
  expect(buildTimeline(events([0, MESSAGE], [5, { type: "started", by: "runner" }]), 9).phases).toEqual([
    { state: "queued", from: 0, to: 5 },
    { state: "working", from: 5, to: 9 },
  ]);
});

test("a result after the deadline shows as overtime", () => {
  const { phases, entries } = buildTimeline(
    events(
      [0, MESSAGE],
      [1, { type: "started", by: "runner" }],
      [3, { type: "detached", why: "window" }],
      [7, { type: "ended", state: "failed", by: "console" }],
      [8, { type: "text", text: "Done" }],
      [9, { type: "late", whole: true }],
    ),
    100,
  );
  expect(phases.slice(1)).toEqual([
    { state: "working", from: 1, to: 7 },
    { state: "overtime", from: 7, to: 9 },
  ]);
  expect(entries.flatMap(({ mark }) => mark ?? [])).toEqual(["detached", "late"]);
});
