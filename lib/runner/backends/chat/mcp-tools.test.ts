import { existsSync } from "node:fs";
import { join } from "node:path";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { runTestTurn } from "../../backend.fixture";
import { toProgram } from "../backend-spec";
import { openAiBackend } from "../openai";
import { createServer } from "./mcp-server.fixture.js";
import { callingOnce, startModel } from "./model.fixture";

const program = toProgram([process.execPath, join(import.meta.dirname, "mcp-server.fixture.js")], {});
const NOTES = { program, approve: "writes" };

async function withTools(answer, { mcp = { notes: NOTES }, ...options } = {}) {
  const model = await startModel(answer);
  const backend = openAiBackend({ url: model.url, model: "m", mcp, ...options });
  onTestFinished(() => backend.close());
  return { ...model, turn: () => runTestTurn(backend) };
}

test("a model calls a tool over standard I/O, and uses its result", async () => {
  const { turn, posts } = await withTools(callingOnce("add", { a: 2, b: 40 }));
  expect(await turn()).toMatchObject({
    state: "completed",
    reply: "One moment.\n\nIt said: 42",
    notes: ["Using add"],
  });
  expect(posts()[0].tools.map((tool) => tool.function.name)).toEqual(["add", "save", "crash"]);
});

test("an HTTP server gets its headers, and tools that share a name are told apart", async () => {
  const handler = createMcpHandler(createServer);
  const web = await startLoopbackServer(async ({ headers, json }, response) => {
    if (!json) return { status: 405 };
    const answer = await handler.fetch(
      new Request(web.url, { method: "POST", headers, body: JSON.stringify(json) }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  const mcp = { notes: NOTES, web: { url: web.url, headers: { "x-key": "secret" }, approve: "writes" } };
  expect((await (await withTools(callingOnce("web_add", { a: 1, b: 2 }), { mcp })).turn()).reply).toContain(
    "said: 3",
  );
  expect(web.requests.find(({ json }) => json.method === "tools/call").headers["x-key"]).toBe("secret");
});

test.each([
  ["writes", "save", false],
  ["always", "add", false],
  ["never", "save", true],
])("with approve: %s, %s runs: %s", async (approve, tool, runs) => {
  const path = join(scratchFolder(onTestFinished), "note");
  const mcp = { notes: { program, approve } };
  const { state, reply } = await (await withTools(callingOnce(tool, { path, a: 1, b: 1 }), { mcp })).turn();
  expect([state, existsSync(path), reply.includes("did not approve it")]).toEqual(["completed", runs, !runs]);
});

test.each([
  [{ maxSteps: 3 }, 3, "limit of 3 steps"],
  [{ maxTokens: 10 }, 1, "limit of 10 tokens"],
])("a loop that reaches %o fails, with its partial output", async (limits, steps, why) => {
  const { turn, posts } = await withTools(
    () => ({ content: "Again.", call: ["add", { a: 1, b: 1 }] }),
    limits,
  );
  expect(await turn()).toMatchObject({
    state: "failed",
    reply: Array(steps).fill("Again.").join("\n\n"),
    reason: expect.stringContaining(why),
  });
  expect(posts()).toHaveLength(steps);
});

test.each([
  "registry.ollama.ai/library/gemma:2b does not support tools",
  '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
  "tools param requires --jinja flag",
  "Unrecognized request argument supplied: tools",
])("a server that refuses tools is used without them: %s", async (message) => {
  const refusal = { status: 400, json: { error: { message } } };
  const { turn, posts } = await withTools(({ tools }) => (tools ? refusal : { content: "Hello" }));
  expect([(await turn()).reply, (await turn()).reply]).toEqual(["Hello", "Hello"]);
  expect(posts().map(({ tools }) => tools !== undefined)).toEqual([true, false, false]);
});

test("the model is told of an unknown tool and of a crash, and the server is started again", async () => {
  let call = ["missing", {}];
  const { turn } = await withTools((request) => callingOnce(...call)(request));
  expect((await turn()).reply).toContain("unavailable tool");
  call = ["crash", {}];
  expect((await turn()).reply).toContain("Connection closed");
  call = ["add", { a: 1, b: 1 }];
  expect((await turn()).reply).toContain("It said: 2");
});

test("a server that cannot start fails the turn, and the caller is not told its command", async () => {
  const mcp = { docs: { program: toProgram(["/no/such/server"], {}), approve: "writes" } };
  const { turn, posts } = await withTools(() => ({ content: "A guess" }), { mcp });
  expect((await turn()).reason).toBe('The tools of the MCP server "docs" are not available.');
  expect(posts()).toEqual([]);
});
