import { once, setMaxListeners } from "node:events";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { TurnRecord } from "./activity/turn-record";
import { type TurnHooks, TurnScheduler } from "./scheduler";

test("no more turns run than the limit, and a context's run one by one, in order", async () => {
  const contexts = fc.array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(
      fc.scheduler(),
      contexts,
      fc.integer({ min: 1, max: 3 }),
      async (scheduler, ids, concurrency) => {
        const [running, begun, faults] = [new Set(), [], []];
        async function runTurn({ contextId, taskId }) {
          if (running.has(contextId) || running.size === concurrency) faults.push(taskId);
          running.add(contextId);
          begun.push(taskId);
          await scheduler.schedule(Promise.resolve());
          running.delete(contextId);
          return { state: "completed" };
        }
        const turns = new TurnScheduler({
          backend: { runTurn },
          concurrency,
        });
        const hooks: TurnHooks = {
          record: new TurnRecord({ prompt: "" }),
          begin: async () => true,
          maxBytes: 1,
        };
        await scheduler.waitFor(
          Promise.all(
            ids.map((contextId, taskId) =>
              turns.runInOrder(contextId, () =>
                turns.run({ contextId, taskId, files: [], origin: { depth: 0 } }, hooks),
              ),
            ),
          ),
        );
        expect(faults).toEqual([]);
        for (const id of ids)
          expect(begun.filter((index) => ids[index] === id)).toEqual(
            [...ids.keys()].filter((index) => ids[index] === id),
          );
      },
    ),
  );
});

test("a turn's time limit does not count time spent suspended", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const runTurn = (_, { signal }) =>
    new Promise((resolve) => signal.addEventListener("abort", () => resolve({})));
  const turns = new TurnScheduler({
    backend: { runTurn },
    concurrency: 1,
    timeoutSeconds: 10,
  });
  const ended = vi.fn();
  void turns
    .run(
      { files: [], origin: { depth: 0 } },
      { record: new TurnRecord({ prompt: "" }), begin: async () => true, maxBytes: 1 },
    )
    .then(ended);
  await vi.advanceTimersByTimeAsync(5000);
  // The clock jumps by an hour between two ticks, as it does for a process that was stopped.
  const now = performance.now.bind(performance);
  vi.spyOn(performance, "now").mockImplementation(() => now() + 3_600_000);
  await vi.advanceTimersByTimeAsync(4500);
  expect(ended).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1000);
  expect(ended).toHaveBeenCalledWith({
    state: "failed",
    reason: expect.stringContaining("limit of 10 seconds"),
  });
});

test("a turn's time limit does not count a wait for approval", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const runTurn = (_, { signal }) => once(signal, "abort").then(() => ({}));
  const turns = new TurnScheduler({ backend: { runTurn }, concurrency: 1, timeoutSeconds: 10 });
  const [record, ended] = [new TurnRecord({ prompt: "" }), vi.fn()];
  void turns
    .run({ files: [], origin: { depth: 0 } }, { record, begin: async () => true, maxBytes: 1 })
    .then(ended);
  await vi.advanceTimersByTimeAsync(5000);
  record.update({ state: "needs-approval" });
  await vi.advanceTimersByTimeAsync(60_000);
  record.update({ state: "working" });
  await vi.advanceTimersByTimeAsync(4500);
  expect(ended).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1000);
  expect(ended).toHaveBeenCalledWith({
    state: "failed",
    reason: expect.stringContaining("limit of 10 seconds"),
  });
});

test("a burst of turns that all wait is queued, and the deeper turns that they wait for still run", async () => {
  const hooks = { record: new TurnRecord({ prompt: "" }), begin: async () => true, maxBytes: 1 };
  const answers = new AbortController();
  setMaxListeners(0, answers.signal);
  let waiting = 0;
  const turns = new TurnScheduler({
    concurrency: 2,
    openTools: (_, { slot }) => ({ tools: slot, close() {} }),
    backend: {
      async runTurn({ origin }, { tools: slot }) {
        if (origin.depth === 0) waiting++;
        if (origin.depth === 0)
          await slot.releaseDuring(async () => answers.signal.aborted || once(answers.signal, "abort"));
        return { state: "completed" };
      },
    },
  });
  const burst = Array.from({ length: 100 }, () => turns.run({ files: [], origin: { depth: 0 } }, hooks));
  await vi.waitFor(() => expect(waiting).toBe(66));
  expect(await turns.run({ files: [], origin: { depth: 1 } }, hooks)).toEqual({ state: "completed" });
  expect(waiting).toBe(66);
  answers.abort();
  expect(await Promise.all(burst)).toEqual(Array(100).fill({ state: "completed" }));
});
