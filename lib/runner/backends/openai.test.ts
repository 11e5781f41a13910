import { expect, test } from "vitest";
import { loopbackServer } from "@/lib/loopback.fixture";
import { takeTurn } from "../backend.fixture";
import { apiBase, onlyModel, openAiBackend } from "./openai";

const chunk = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ object: "chat.completion.chunk", choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;
const DONE = "data: [DONE]\n\n";
const refusal = (status, message, code?, headers?) => ({
  status,
  headers,
  json: { error: { message, type: "error", code } },
});

/** Each request gets the next answer. A text is a stream, which is written a few bytes at a time. */
async function serving(answers, options = {}) {
  const server = await loopbackServer(async (_, response) => {
    const answer = answers.shift();
    if (typeof answer !== "string") return answer;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const bytes = Buffer.from(answer);
    for (let at = 0; at < bytes.length; at += 7)
      await new Promise((done) => response.write(bytes.subarray(at, at + 7), done));
    response.end();
  });
  return {
    ...server,
    backend: openAiBackend({ url: `${server.url}/v1`, key: "sk-key", model: "m", ...options }),
  };
}

test("a stream is the reply, and the Anima and the history are the messages", async () => {
  const tool =
    'event: hermes.tool.progress\ndata: {"tool":"search","label":"private","status":"running"}\n\n';
  const { backend, requests } = await serving([
    `: keepalive\n\n${chunk("Hé")}${tool}${chunk("llo 😀")}${chunk(null, "stop")}${DONE}`,
  ]);
  const history = [
    { role: "user", text: "Before" },
    { role: "agent", text: "Yes" },
  ];
  expect(await takeTurn(backend, { history })).toMatchObject({
    state: "completed",
    reply: "Héllo 😀",
    notes: ["Using search"],
  });
  expect(requests).toMatchObject([
    {
      path: "/v1/chat/completions",
      headers: { authorization: "Bearer sk-key", "x-hermes-session-id": "hermes-console-context" },
      json: {
        stream: true,
        messages: [
          ["system", "Be brief."],
          ["user", "Before"],
          ["assistant", "Yes"],
          ["user", "Hi"],
        ].map(([role, content]) => ({ role, content })),
      },
    },
  ]);
});

test("with a session, every context goes into it", async () => {
  const { backend, requests } = await serving([DONE, DONE], { session: "live" });
  for (const contextId of ["a", "b"]) await takeTurn(backend, { contextId });
  expect(requests.map(({ headers }) => headers["x-hermes-session-id"])).toEqual(["live", "live"]);
});

test.each([
  [chunk(null, "length") + DONE, "used up its budget"],
  [chunk(null, "content_filter") + DONE, "content filter"],
  ['data: {"error":{"message":"Overloaded"}}\n\n', "Overloaded"],
  ["", "broke off"],
])("work that is cut short fails, with its partial output (%#)", async (ending, why) => {
  const { backend } = await serving([chunk("So far") + ending]);
  expect(await takeTurn(backend)).toMatchObject({
    state: "failed",
    reply: "So far",
    reason: expect.stringContaining(why),
  });
});

test("a rate limit is waited out", async () => {
  const limited = refusal(429, "Slow down", "rate_limit_exceeded", { "retry-after": "0" });
  const { backend, requests } = await serving([limited, limited, chunk("Ok", "stop") + DONE]);
  expect([(await takeTurn(backend)).reply, requests.length]).toEqual(["Ok", 3]);
});

test.each([
  [refusal(429, "No credit", "insufficient_quota"), "status 429. No credit"],
  [refusal(429, "Tomorrow", null, { "retry-after": "86400" }), "status 429. Tomorrow"],
  [refusal(401, "Incorrect API key: sk-key"), "status 401. Check OPENAI_API_KEY."],
  [refusal(400, "Too long", "context_length_exceeded"), "status 400. Too long"],
  [refusal(500, "Oops"), "status 500. Oops"],
])("any other refusal fails at once (%#)", async (answer, why) => {
  const { backend, requests } = await serving([answer]);
  expect([(await takeTurn(backend)).reason, requests.length]).toEqual([
    `The model's server answered with ${why}`,
    1,
  ]);
});

test("the only model is taken, and among several the user chooses", async () => {
  const { url } = await serving([{ data: [{ id: "hermes-agent" }] }, { data: [{ id: "a" }, { id: "b" }] }]);
  expect(await onlyModel({ url })).toBe("hermes-agent");
  await expect(onlyModel({ url })).rejects.toThrow("Name a model with --model. The server has a, b.");
});

test.each(["", "/", "/v1", "/v1/", "/v1/chat/completions"])(
  "an address that ends in %j leads to /v1",
  (path) => {
    expect(apiBase(new URL(`http://host${path}`))).toBe("http://host/v1");
  },
);
