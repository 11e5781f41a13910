import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { PeerClient } from "@/lib/runner/tools/peer-client";
import { addPeerTools } from "./peer-tools";

/** Connects the official MCP client to the tools, backed by a fake console whose only task is `view`. */
async function connect(view) {
  async function request(_signer, path, { json } = {}) {
    if (json) return Response.json({ id: "t1", timeouts: { peer: 600, console: 330 } });
    const seconds = view.state === "working" ? Number(path.split("wait=")[1]) : 0;
    await new Promise((done) => setTimeout(done, 1000 * seconds));
    return Response.json({ id: "t1", peer: "slow", reply: "", artifacts: [], ...view });
  }
  const server = new McpServer({ name: "test", version: "1" });
  addPeerTools(
    server,
    new PeerClient({ connection: { session: { request } }, agent: { identity: { name: "a.eth" } } }),
  );
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  return client;
}

test.each([
  ["a2a_call", { peer: "slow", message: "Hi" }],
  ["a2a_call", { peer: "slow", message: "Hi", timeout: 300 }],
  ["a2a_task", { task_id: "t1", timeout: 300 }],
])("%s %j says working and the id, with progress, before the client gives up", async (name, input) => {
  const client = await connect({ state: "working", note: "Half way" });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());
  const notes = [];
  let outcome: unknown;
  client.callTool({ name, arguments: input }, { onprogress: (note) => notes.push(note) }).then(
    (result) => (outcome = result.content[0].text),
    (error) => (outcome = error),
  );
  while (!outcome) await vi.advanceTimersByTimeAsync(1000);
  expect(outcome).toMatch(/^\[Task t1 with slow: working\].*a2a_task/s);
  expect(notes.length).toBeGreaterThan(10);
  expect(notes.at(-1)).toMatchObject({ progress: notes.length, message: "Task t1 is working. Half way" });
});

test("a peer's files reach the client whole", async () => {
  const parts = [
    { raw: "AAEC_w", mediaType: "image/png" },
    { raw: "AAEC", filename: "九月.pdf" },
  ];
  const client = await connect({ state: "completed", artifacts: [{ artifactId: "a", parts }] });
  expect((await client.callTool({ name: "a2a_task", arguments: { task_id: "t1" } })).content).toMatchObject([
    { text: expect.stringContaining("九月.pdf") },
    { type: "image", data: "AAEC/w==" },
    { type: "resource", resource: { blob: "AAEC" } },
  ]);
});
