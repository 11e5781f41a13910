import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { runTestTurn } from "../../backend.fixture";
import { toProgram } from "../backend-spec";
import { commandBackend } from "../command";

test.each([
  ['{"input": 3, "output": 4}', { input: 3, output: 4 }, false],
  ['\ufeff{\r\n  "input": 3\r\n}\r\n', { input: 3, output: 0 }, false],
  ['{"input": 1}\n\n{"input": 2, "output": 1}\n', { input: 3, output: 1 }, false],
  ['{"prompt_tokens": 3}', undefined, true],
  ['{"input": -3}', undefined, true],
  ["", undefined, false],
])("a command's usage file %j counts as %j", async (USAGE, tokens, isNoted) => {
  const program = toProgram(["sh", "-c", 'printf %s "$USAGE" > "$HERMES_USAGE_FILE"'], { USAGE });
  const { state, record } = await runTestTurn(await commandBackend(program, scratchFolder(onTestFinished)));
  expect([state, record.summary.tokens, record.detail.log.includes("not counted")]).toEqual([
    "completed",
    tokens,
    isNoted,
  ]);
});
