import { afterEach, expect, test, vi } from "vitest";
import { onStopSignal } from "./stop-signal";

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test.each([
  ["succeeds", () => Promise.resolve(), 0, []],
  ["fails", () => Promise.reject(new Error("The disk is full.")), 1, [["error: The disk is full."]]],
])("the exit code shows that stopping %s", async (_, stop, code, printed) => {
  vi.useFakeTimers();
  const on = vi.spyOn(process, "on").mockImplementation(() => process);
  const exit = vi.spyOn(process, "exit").mockImplementation(() => {});
  const error = vi.spyOn(console, "error").mockImplementation(() => {});
  onStopSignal(stop);
  await on.mock.calls.find(([signal]) => signal === "SIGTERM")[1]();
  expect([exit.mock.calls[0], error.mock.calls]).toEqual([[code], printed]);
});
