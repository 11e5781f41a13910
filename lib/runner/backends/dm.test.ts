import { expect, test, vi } from "vitest";
import { runTestTurn } from "../backend.fixture";
import { dmBackend } from "./dm";

test("a task's files go with the message, and a send that fails says why", async () => {
  const send = vi.fn().mockRejectedValue(new Error("The quota is used up."));
  const parts = [{ text: "Read this" }, { raw: "JVBERg==", filename: "九月.pdf" }];
  const turn = await runTestTurn(dmBackend({ send }, "other.eth", { byOrder: true }), { parts });
  expect(send.mock.calls[0][2].files).toMatchObject([{ name: "九月.pdf", size: 4 }]);
  expect(turn).toMatchObject({ state: "failed", reason: expect.stringContaining("The quota is used up.") });
});
