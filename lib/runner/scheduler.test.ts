import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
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
          instructions: async () => "",
        });
        const hooks: TurnHooks = { begin: async () => true, maxBytes: 1 };
        await scheduler.waitFor(
          Promise.all(
            ids.map((contextId, taskId) =>
              turns.runInOrder(contextId, () => turns.run({ contextId, taskId }, hooks)),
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
    instructions: async () => "",
  });
  const ended = vi.fn();
  void turns.run({}, { begin: async () => true, maxBytes: 1 }).then(ended);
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
