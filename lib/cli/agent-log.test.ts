import { expect, test, vi } from "vitest";
import { STOPPED_REASON } from "@/lib/protocol/reply-status";
import { createAgentLog } from "./agent-log";

test.each([
  [{ state: "completed" }, "replied"],
  [{ state: "failed", reason: STOPPED_REASON }, "The agent's owner stopped it"],
  [{ state: "failed", reason: "The program printed a secret." }, "failed"],
])("a sealed turn that ends with %j is logged as: %s", (finish, outcome) => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  createAgentLog("scout.eth").onTurn({ from: "ben.eth" }, finish);
  expect(printed).toHaveBeenLastCalledWith(`scout.eth: Message from ben.eth: ${outcome}.`);
});
