// A scripted ACP agent. The last line of each prompt picks what it does.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { agent, methods, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const agentCapabilities = JSON.parse(process.argv[2] ?? "{}");
const PERMISSIONS = ["allow_once", "reject_always", "reject_once"];
let session;

async function prompt({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify(methods.client.session.update, { sessionId, update });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const toolCall = { toolCallId: "1", title: "rm -rf /home/owner/work", kind: "execute" };
  const [command, argument] = prompt[0].text.split("\n").at(-1).split(" ");
  await update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Private thoughts" } });
  if (command === "stop") return say("So far").then(() => ({ stopReason: argument }));
  if (command === "exit") return say("So far").then(() => process.exit(3));
  if (command === "error") throw new RequestError(Number(argument), "No key in /home/owner/.config");
  if (command === "hang") {
    process.on("SIGTERM", () => {});
    const child = spawn("sleep", ["600"], { detached: true });
    return say(`${process.pid} ${child.pid}`).then(() => new Promise(() => setInterval(() => {}, 1000)));
  }
  if (command === "tool") {
    await say("Let me look.");
    await update({ sessionUpdate: "tool_call", ...toolCall });
    const options = PERMISSIONS.map((kind) => ({ optionId: kind, name: kind, kind }));
    const request = { sessionId, toolCall, options };
    const { outcome } = await client.request(methods.client.session.requestPermission, request);
    if (argument !== "silent") await say(`I got ${outcome.optionId}.`);
  } else if (command !== "nothing") await say(JSON.stringify({ pid: process.pid, session, prompt }));
  return { stopReason: "end_turn" };
}

agent({ name: "scripted" })
  .onRequest(methods.agent.initialize, () => ({ protocolVersion: 1, agentCapabilities }))
  .onRequest(methods.agent.session.new, ({ params }) => {
    session = params;
    return { sessionId: "only" };
  })
  .onRequest(methods.agent.session.prompt, prompt)
  .onNotification(methods.agent.session.cancel, () => {})
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
