import { expect, test } from "vitest";
import { ENOUGH, failureMark, finishIn } from "./etiquette";

test.each([
  ["Seven]", { state: "completed", text: "Seven]" }],
  [`${failureMark("failed", "No.")} is what it said.`, { state: "completed" }],
  [
    `So far\n\n${failureMark("failed", "It [died].")}`,
    { state: "failed", text: "So far", reason: "It [died]." },
  ],
  [failureMark("rejected", "No."), { state: "rejected", reason: "No." }],
  [ENOUGH, { state: "failed", reason: expect.stringContaining("reached its limit") }],
])("a turn's result is parsed from another runner's reply (%#)", (reply, finish) => {
  expect(finishIn(reply)).toMatchObject(finish);
});
