// A worker for `hermes-console run --rpc -- node worker.js`. It keeps a running total for its conversation.
// docs/runner.md has the protocol.
import { createInterface } from "node:readline";

/** @param {object} frame */
const send = (frame) => process.stdout.write(`${JSON.stringify(frame)}\n`);

/** @type {number[]} */
const numbers = [];

/** @param {{ parts: { text?: string }[] }} turn */
function handleTurn({ parts }) {
  const input = parts.map(({ text = "" }) => text).join("\n");
  const found = input.match(/-?\d+(\.\d+)?/g);
  if (!found) return send({ type: "input-required", text: "Which numbers shall I add?" });
  send({ type: "progress", text: `Adding ${found.length}` });
  numbers.push(...found.map(Number));
  send({ type: "delta", text: "The total is " });
  send({ type: "delta", text: `${numbers.reduce((sum, each) => sum + each)}.` });
  send({ type: "artifact", artifact: { artifactId: "numbers", parts: [{ data: { numbers } }] } });
  return send({ type: "done" });
}

for await (const line of createInterface({ input: process.stdin })) {
  const frame = JSON.parse(line);
  if (frame.type === "hello") send({ type: "hello", version: 1 });
  if (frame.type === "turn") handleTurn(frame);
}
