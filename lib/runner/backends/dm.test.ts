import { expect, test, vi } from "vitest";
import { runTestTurn } from "../backend.fixture";
import { dmBackend } from "./dm";

test("a task with a file fails by the file's name, and nothing is passed on", async () => {
  const send = vi.fn();
  const parts = [{ text: "Read this" }, { raw: "JVBERg==", filename: "九月.pdf" }];
  const turn = await runTestTurn(dmBackend({ send }, "other.eth", { byOrder: true }), { parts });
  expect(turn).toMatchObject({
    state: "failed",
    reason: expect.stringContaining('"九月.pdf" was not passed on'),
  });
  expect(send).not.toHaveBeenCalled();
});
