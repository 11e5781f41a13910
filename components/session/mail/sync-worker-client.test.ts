import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { preloadSyncWorker, startSyncWorker } from "./sync-worker-client";

let workers = [];

beforeEach(() => {
  workers = [];
  vi.useFakeTimers();
  vi.stubGlobal(
    "Worker",
    class {
      postMessage = vi.fn();
      terminate = vi.fn();
      constructor() {
        workers.push(this);
      }
    },
  );
});
afterEach(() => vi.useRealTimers());

test("a worker that fails to load is reported, fails its walks, and is started again", async () => {
  const [onEvent, onRestart] = [vi.fn(), vi.fn()];
  const client = startSyncWorker(onEvent, onRestart);
  const walk = client.walk({});
  workers[0].onerror(new Event("error"));
  expect(await walk).toEqual({ error: expect.stringContaining("could not be loaded") });
  expect(onEvent.mock.lastCall[0].summary.sync.status).toBe("offline");

  await vi.advanceTimersByTimeAsync(2000);
  expect(onRestart).toHaveBeenCalledOnce();
  workers[1].onmessage({ data: { summary: {} } });
  workers[1].onerror(new Event("error"));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(workers).toHaveLength(2);
  expect(workers[1].terminate).not.toHaveBeenCalled();
});

test("a preloaded worker that failed is not used, and stopping ends the walks", async () => {
  preloadSyncWorker().onerror(new Event("error"));
  const client = startSyncWorker(vi.fn(), vi.fn());
  const walk = client.walk({});
  expect(workers[1].postMessage).toHaveBeenCalledOnce();
  client.stop();
  expect(await walk).toHaveProperty("error");
  expect(await client.walk({})).toHaveProperty("error");
});
