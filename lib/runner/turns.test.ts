import fc from "fast-check";
import { expect, test } from "vitest";
import { Turns } from "./turns";

test("no more turns run than the limit, and a context's run one by one, in order", async () => {
  const contexts = fc.array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(
      fc.scheduler(),
      contexts,
      fc.integer({ min: 1, max: 3 }),
      async (scheduler, ids, concurrency) => {
        const [running, begun, faults] = [new Set(), [], []];
        async function take({ contextId, taskId }) {
          if (running.has(contextId) || running.size === concurrency) faults.push(taskId);
          running.add(contextId);
          begun.push(taskId);
          await scheduler.schedule(Promise.resolve());
          running.delete(contextId);
          return { state: "completed" };
        }
        const turns = new Turns({ backend: { take }, concurrency, instructions: async () => "" });
        const visit = { begin: async () => true, room: 1 };
        await scheduler.waitFor(
          Promise.all(
            ids.map((contextId, taskId) =>
              turns.inOrder(contextId, () => turns.run({ contextId, taskId }, visit)),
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
