import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { TaskSignals } from "../tasks/signals";
import { subscribeToEvents } from "./subscription";

afterEach(() => vi.useRealTimers());

/** `after` moves the clock, which otherwise stands still, and returns the events that have come since. */
function listen() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const [signals, left, seen] = [new TaskSignals(), new AbortController(), []];
  onTestFinished(() => left.abort());
  const options = {
    role: "viewer",
    documents: [],
    endpoints: [{ id: "1", name: "a.eth" }],
    signal: left.signal,
  };
  void (async () => {
    for await (const event of subscribeToEvents(signals, options)) seen.push(event);
  })();
  return { signals, after: (ms) => vi.advanceTimersByTimeAsync(ms).then(() => seen.splice(0)) };
}

test("a block of messages never waits, whatever was sent before it", async () => {
  const { signals, after } = listen();
  signals.emit("tasks:1");
  await after(0);
  for (const party of ["a", "b", "c"]) {
    signals.emit("tasks:1");
    signals.emit("block", [party]);
    expect(await after(0)).toEqual([{ type: "block", parties: [party] }]);
  }
  expect(await after(500)).toEqual([{ type: "tasks", agent: "a.eth" }]);
  expect(await after(5000)).toEqual([]);
});

test("too many parties become a plain block event", async () => {
  const { signals, after } = listen();
  for (let party = 0; party < 300; party++) signals.emit("block", [`${party}`]);
  expect((await after(0)).map(({ parties }) => parties?.length)).toEqual([200, undefined]);
});
