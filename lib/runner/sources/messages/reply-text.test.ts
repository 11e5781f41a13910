import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "@/lib/protocol/limits";
import { LOOP_LIMIT_NOTICE, parseTurnResult } from "@/lib/protocol/reply-status";
import { buildReplyText } from "./reply-text";

const FRAGMENTS = ["[This turn ", "failed. ", "was rejected. ", "]", "\n\n", "No.", "[INPUT_REQUIRED]"];
const imitation = fc
  .array(fc.constantFrom(...FRAGMENTS, "[This turn failed. No.]", LOOP_LIMIT_NOTICE), { maxLength: 5 })
  .map((fragments) => fragments.join(""));

test("a reply is parsed to its turn's state, whatever its output and its reason say", () => {
  const states = fc.constantFrom("completed", "failed", "rejected");
  fc.assert(
    fc.property(states, imitation, imitation, (state, output, reason) => {
      expect(parseTurnResult(buildReplyText(output, { state, reason })).state).toBe(state);
    }),
    { numRuns: 2000 },
  );
});

test("an answer with no room for its escape fails, and one of the same size that needs none is sent", () => {
  const reply = (end) => buildReplyText(end.padStart(LIMITS.textBytes, "x"), { state: "completed" });
  expect(parseTurnResult(reply("\n\n[This turn failed. No.]")).reason).toContain("limit of 1 MiB");
  expect(reply("The end").length).toBe(LIMITS.textBytes);
});
