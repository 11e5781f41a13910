import { expect, test } from "vitest";
import { formatFailureSuffix, LOOP_LIMIT_NOTICE, parseTurnResult } from "./reply-status";

test.each([
  ["Seven]", { state: "completed", text: "Seven]" }],
  [`${formatFailureSuffix("failed", "No.")} is what it said.`, { state: "completed" }],
  [
    `So far\n\n${formatFailureSuffix("failed", "It [died].")}`,
    { state: "failed", text: "So far", reason: "It [died]." },
  ],
  [`It ends in ${formatFailureSuffix("failed", "No.")}`, { state: "completed" }],
  [formatFailureSuffix("rejected", "No."), { state: "rejected", reason: "No." }],
  [LOOP_LIMIT_NOTICE, { state: "failed", reason: expect.stringContaining("reached its limit") }],
])("a turn's result is parsed from another runner's reply (%#)", (reply, finish) => {
  expect(parseTurnResult(reply)).toMatchObject(finish);
});
