import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { runTestTurn } from "../backend.fixture";
import { parseFrames } from "./program/rpc-frames";
import { rpcBackend } from "./rpc";

function worker(...args) {
  const backend = rpcBackend({ command: process.execPath, args, env: {} }, scratchFolder(onTestFinished));
  onTestFinished(async () => (await backend).close());
  return backend;
}

/** A worker that writes these lines, and then does `rest`. */
const writing = (lines, rest = "process.stdin.resume()") =>
  worker(
    "-e",
    `for (const line of ${JSON.stringify(lines.map((line) => (line.type ? JSON.stringify(line) : line)))}) console.log(line); ${rest}`,
  );

const HELLO = { type: "hello", version: 1 };
const SO_FAR = { type: "delta", text: "So far" };

test("the example worker asks, streams, attaches, and keeps each context's state apart", async () => {
  const backend = worker("examples/worker.js");
  const say = (text, contextId = "a") => runTestTurn(backend, { contextId, parts: [{ text }] });
  expect(await say("Add")).toMatchObject({ state: "input-required", text: "Which numbers shall I add?" });
  expect(await say("2 and 3")).toMatchObject({
    state: "completed",
    reply: "The total is 5.",
    notes: ["Adding 2"],
  });
  expect((await say("1", "b")).reply).toBe("The total is 1.");
  expect((await say("4")).outputs.at(-1).artifact.parts).toEqual([{ data: { numbers: [2, 3, 4] } }]);
});

test.each([
  [[{ type: "hello", version: 2 }], undefined, "", "speaks version 2"],
  [[SO_FAR], undefined, "", "first frame must be hello"],
  [[HELLO, SO_FAR, "Debugging"], undefined, "So far", "not JSON"],
  [[HELLO, SO_FAR, { type: "delta" }], undefined, "So far", "bad frame. text:"],
  [
    [HELLO, SO_FAR, { type: "failed", reason: "The budget is exhausted." }],
    undefined,
    "So far",
    "budget is exhausted",
  ],
  [[HELLO, SO_FAR], "process.exitCode = 3", "So far", "exited with status 3"],
])("a worker that goes wrong fails the turn clearly (%#)", async (lines, rest, reply, why) => {
  expect(await runTestTurn(writing(lines, rest))).toMatchObject({
    state: "failed",
    reply,
    reason: expect.stringContaining(why),
  });
});

test("a cancel ends a worker that ignores it and SIGTERM", async () => {
  const stubborn = `process.on("SIGTERM", () => {}); setInterval(() => {}, 1000);
    console.log(JSON.stringify({ type: "delta", text: String(process.pid) }))`;
  const { reason, reply } = await runTestTurn(
    writing([HELLO], stubborn),
    {},
    { onOutput: (cancel) => cancel("Cancelled.") },
  );
  expect(reason).toBe("Cancelled.");
  await vi.waitFor(() => expect(() => process.kill(Number(reply), 0)).toThrow("ESRCH"));
});

test("a cancel ends what a worker started in a session of its own, though the worker leaves at once", async () => {
  const leaving = `const { pid } = require("node:child_process").spawn("/bin/sleep", ["600"], { detached: true });
    process.stdin.on("data", (lines) => lines.includes('"cancel"') && process.exit());
    console.log(JSON.stringify({ type: "delta", text: String(pid) }))`;
  const { reply } = await runTestTurn(writing([HELLO], leaving), {}, { onOutput: (cancel) => cancel("No.") });
  await vi.waitFor(() => expect(() => process.kill(Number(reply), 0)).toThrow("ESRCH"), 5000);
});

test("frames are the same wherever the output is cut", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string()), fc.integer({ min: 1, max: 30 }), async (texts, size) => {
      const frames = texts.map((text) => ({ type: "delta", text }));
      const output = frames.map((frame) => JSON.stringify(frame)).join("\r\n\n");
      const read = [];
      for await (const frame of parseFrames(output.match(new RegExp(`.{1,${size}}`, "gs")) ?? []))
        read.push(frame);
      expect(read).toEqual(frames);
    }),
  );
});

test.each([true, false])(
  "a worker's approval frame gets the decision %s, and its usage adds up",
  async (approved) => {
    const usage = { type: "usage", model: "mine", input: 5, output: 2 };
    const echoesDecision = `require("readline").createInterface(process.stdin).on("line", (text) =>
    text.includes('"decision"') && console.log(JSON.stringify({ type: "done", text })))`;
    const backend = writing(
      [HELLO, usage, usage, { type: "approval", id: "a", text: "Pay 5" }],
      echoesDecision,
    );
    const { text, record } = await runTestTurn(
      backend,
      {},
      { approve: (action) => action.text === "Pay 5" && approved },
    );
    expect(JSON.parse(text)).toEqual({ type: "decision", id: "a", approved });
    expect(record.summary).toMatchObject({ model: "mine", tokens: { input: 10, output: 4 } });
  },
);
