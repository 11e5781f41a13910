import { once } from "node:events";
import { expect, test } from "vitest";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { runTestTurn } from "../backend.fixture";
import { findOnlyModel, openAiBackend, toApiBaseUrl } from "./openai";

const chunk = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ id: "chatcmpl-1", object: "chat.completion.chunk", choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const DONE = "data: [DONE]\n\n";
const refusal = (status, message, code?, headers?) => ({
  status,
  headers,
  json: { error: { message, type: "error", code } },
});

/** Each request gets the next answer. A text is a stream, which is written a few bytes at a time. */
async function serving(answers, { run, ...options } = {}) {
  const server = await startLoopbackServer(async (request, response) => {
    if (request.path.startsWith("/v1/runs/")) return run ?? { status: 404, json: {} };
    const next = answers.shift();
    const answer = typeof next === "function" ? next(request.json) : next;
    if (typeof answer !== "string") return answer;
    response.writeHead(200, {
      "content-type": "text/event-stream",
      ...(run && { "x-hermes-session-id": "api-1" }),
    });
    const bytes = Buffer.from(answer);
    for (let at = 0; at < bytes.length; at += 7)
      await new Promise((done) => response.write(bytes.subarray(at, at + 7), done));
    response.end();
  });
  return {
    ...server,
    posts: () => server.requests.filter(({ json }) => json),
    backend: openAiBackend({ url: `${server.url}/v1`, key: "sk-key", model: "m", ...options }),
  };
}

test("a stream is the reply, and the Anima and the history are the messages", async () => {
  const tool =
    'event: hermes.tool.progress\ndata: {"tool":"search","label":"private","status":"running"}\n\n';
  const { backend, posts } = await serving([
    `: keepalive\n\n${chunk("Hé")}${tool}${chunk("llo 😀")}${chunk(null, "stop")}${DONE}`,
  ]);
  const history = [
    { role: "user", text: "Before" },
    { role: "agent", text: "Yes" },
  ];
  expect(await runTestTurn(backend, { history })).toMatchObject({
    state: "completed",
    reply: "Héllo 😀",
    notes: ["Using search"],
  });
  expect(posts()).toMatchObject([
    {
      path: "/v1/chat/completions",
      headers: { authorization: "Bearer sk-key" },
      json: {
        stream: true,
        messages: [
          ["system", "Be brief."],
          ["user", expect.stringMatching(/^\[Conversation \w+\]\n\nBefore$/)],
          ["assistant", "Yes"],
          ["user", "Hi"],
        ].map(([role, content]) => ({ role, content })),
      },
    },
  ]);
});

test("with a session, every context goes into it", async () => {
  const { backend, posts } = await serving([DONE, DONE], { session: "live" });
  for (const contextId of ["a", "b"]) await runTestTurn(backend, { contextId });
  expect(posts().map(({ headers }) => headers["x-hermes-session-id"])).toEqual(["live", "live"]);
});

test.each([
  [chunk(null, "length") + DONE, "used up its budget"],
  [chunk(null, "content_filter") + DONE, "content filter"],
  ['data: {"error":{"message":"Overloaded"}}\n\n', "Overloaded"],
  [data({ object: "error", message: "Out of memory", code: 500 }), "Out of memory"],
  ["event: error\ndata: Out of memory\n\n", "Out of memory"],
  [data({ choices: [{ delta: {}, finish_reason: "length" }], error: { message: "Cap" } }), "finished. Cap"],
  [
    data({
      choices: [
        {
          delta: { tool_calls: [{ index: 0, id: "1", function: { name: "f", arguments: "{}" } }] },
          finish_reason: "stop",
        },
      ],
    }),
    "asked for a tool",
  ],
  [chunk([{ type: "image_url" }], "stop"), '"image"'],
  ["data: {broken\n\n", "not a chat completion"],
  [chunk(null, "stop").replace("stop", "abort"), 'the reason "abort"'],
  ["", "broke off"],
])("work that is cut short fails, with its partial output (%#)", async (ending, why) => {
  const { backend } = await serving([chunk("So far") + ending]);
  expect(await runTestTurn(backend)).toMatchObject({
    state: "failed",
    reply: "So far",
    reason: expect.stringContaining(why),
  });
});

test("a rate limit is waited out", async () => {
  const limited = refusal(429, "Slow down", "rate_limit_exceeded", { "retry-after": "0" });
  const { backend, posts } = await serving([limited, limited, chunk("Ok", "stop") + DONE]);
  expect([(await runTestTurn(backend)).reply, posts().length]).toEqual(["Ok", 3]);
});

test.each([
  [refusal(429, "No credit", "insufficient_quota"), "status 429. No credit"],
  [refusal(429, "Tomorrow", null, { "retry-after": "86400" }), "status 429. Tomorrow"],
  [refusal(401, "Incorrect API key: sk-key"), "status 401. Check the API key."],
  [refusal(400, "Too long", "context_length_exceeded"), "status 400. Too long"],
  [refusal(500, "Oops"), "status 500. Oops"],
  [{ status: 400, json: { object: "error", message: "Too long" } }, "status 400. Too long"],
  [{ status: 404, json: { error: "No such model" } }, "status 404. No such model"],
  [{ status: 422, json: { detail: [{ msg: "Field required" }] } }, "status 422. Field required"],
  [{ status: 400, json: [{ error: { message: "Bad model" } }] }, "status 400. Bad model"],
])("any other refusal fails at once (%#)", async (answer, why) => {
  const { backend, posts } = await serving([answer]);
  expect([(await runTestTurn(backend)).reason, posts().length]).toEqual([
    `The model's server answered with ${why}`,
    1,
  ]);
});

test("the only model is taken, and among several the user chooses", async () => {
  const { url } = await serving([{ data: [{ id: "hermes-agent" }] }, { data: [{ id: "a" }, { id: "b" }] }]);
  expect(await findOnlyModel({ url })).toBe("hermes-agent");
  await expect(findOnlyModel({ url })).rejects.toThrow("Name a model with --model. The server has a, b.");
});

test.each(["", "/", "/v1", "/v1/", "/v1/chat/completions"])(
  "an address that ends in %j leads to /v1",
  (path) => {
    expect(toApiBaseUrl(new URL(`http://host${path}`))).toBe("http://host/v1");
  },
);

const delta = (fields) => data({ choices: [{ delta: fields }], error: null });
const STOP = chunk(null, "stop") + DONE;

test.each([
  chunk("<thi") + chunk("nk>The floor is 40.</th") + chunk("ink>11") + STOP,
  chunk("The floor is 40.\n") + chunk("</think>\n\n11") + STOP,
  delta({ reasoning_content: "The floor is 40." }) + chunk("\n\n11") + STOP,
  delta({ reasoning: "The floor is 40." }) + chunk("11") + DONE,
  chunk([
    { type: "thinking", thinking: [{ type: "text", text: "40" }] },
    { type: "text", text: "11" },
  ]) + STOP,
  chunk([{ type: "reasoning", text: "40" }, { type: "text", text: "40", thought: true }, "11"]) + STOP,
  {
    choices: [
      { message: { content: "<think>40</think>11", reasoning_content: "40" }, finish_reason: "stop" },
    ],
  },
])("reasoning never reaches the caller (%#)", async (answer) => {
  const { state, outputs } = await runTestTurn((await serving([answer])).backend);
  expect([state, outputs]).toEqual(["completed", [{ type: "text", text: "11" }]]);
});

test.each([
  [chunk("<think>40</think>\n") + STOP, "only reasoning"],
  [chunk("<think>The floor is") + STOP, "only reasoning"],
  [delta({ reasoning_content: "40" }) + STOP, "only reasoning"],
  [chunk(" ") + STOP, "empty reply"],
])("a reply with no answer fails (%#)", async (answer, why) => {
  expect(await runTestTurn((await serving([answer])).backend)).toMatchObject({
    state: "failed",
    reply: "",
    reason: expect.stringContaining(why),
  });
});

test("untagged reasoning that is cut short is withheld, from a model that is known to write it", async () => {
  const { backend } = await serving([chunk("40</think>11") + STOP, chunk("The floor is", "length")]);
  await runTestTurn(backend);
  expect(await runTestTurn(backend)).toMatchObject({ state: "failed", reply: "" });
});

const textsOf = ({ outputs }) => outputs.map(({ text }) => text);
const TWO_CHUNKS = chunk("One") + chunk("Two") + STOP;

test.each([
  ["an unknown model's is held while the reply is young", "", {}, ["OneTwo"], ["OneTwo"]],
  [
    "a family that omits the opening tag is always held",
    "",
    { model: "DeepSeek-R1" },
    ["OneTwo"],
    ["OneTwo"],
  ],
  ["a Hermes Agent's streams", "", { run: { status: "completed" } }, ["One", "Two"], ["One", "Two"]],
  [
    "it streams once the reasoning is over",
    delta({ reasoning: "40" }),
    { model: "qwq" },
    ["One", "Two"],
    ["One", "Two"],
  ],
])("text: %s", async (_, start, options, first, second) => {
  const { backend } = await serving([start + TWO_CHUNKS, start + TWO_CHUNKS], options);
  expect([textsOf(await runTestTurn(backend)), textsOf(await runTestTurn(backend))]).toEqual([first, second]);
});

test("reasoning with no opening tag is left out, also after a plain reply", async () => {
  const { backend } = await serving([TWO_CHUNKS, chunk("It is 40.") + chunk("</think>11") + STOP]);
  await runTestTurn(backend);
  expect(await runTestTurn(backend)).toMatchObject({ state: "completed", reply: "11" });
});

test("a model that has begun to stream and then closes unopened reasoning fails that turn", async () => {
  const responses = [];
  const { url } = await startLoopbackServer(({ json }, response) => {
    if (!json) return { status: 404 };
    responses.push(response.writeHead(200, { "content-type": "text/event-stream" }));
    if (responses.length === 1) response.end(TWO_CHUNKS);
    else response.write(chunk("It is 40."));
  });
  const backend = openAiBackend({ url, model: "m" });
  await runTestTurn(backend);
  const finish = await runTestTurn(
    backend,
    {},
    { onOutput: () => responses[1].writableEnded || responses[1].end(chunk("</think>11") + STOP) },
  );
  expect(finish).toMatchObject({ state: "failed", reason: expect.stringContaining("unmarked reasoning") });
});

test("roles alternate whatever the history, and a template with no system role is served", async () => {
  const strict = ({ messages }) =>
    messages.every(({ role, content }, index) => content && role === (index % 2 ? "assistant" : "user"))
      ? chunk("Ok", "stop")
      : { status: 400, json: { object: "error", message: "Conversation roles must alternate" } };
  const { backend, posts } = await serving([strict, strict, strict]);
  const history = ["agent:a", "agent:b", "user:c", "agent:", "user:d"]
    .map((line) => line.split(":"))
    .map(([role, text]) => ({ role, text }));
  for (const _ of [1, 2]) expect((await runTestTurn(backend, { history })).reply).toBe("Ok");
  expect(posts()).toHaveLength(3);
  expect(posts()[2].json.messages.map(({ content }) => content)).toEqual([
    expect.stringMatching(/^Be brief\./),
    "a\n\nb",
    "c\n\nd\n\nHi",
  ]);
});

test.each([
  [{ status: "completed" }, "completed", undefined],
  [{ status: 404, json: {} }, "completed", undefined],
  [{ status: "failed" }, "failed", expect.stringContaining("out of iterations")],
  [{ status: "interrupted", error: "Shutdown" }, "failed", expect.stringContaining("Shutdown")],
  [{ status: 500, json: {} }, "failed", expect.stringContaining("may be partial")],
])("a Hermes Agent that says stop is judged by its run (%j)", async (run, state, reason) => {
  const { backend, requests } = await serving([chunk("So far") + STOP], { run });
  const finish = await runTestTurn(backend);
  expect([finish.state, finish.reason, finish.reply]).toEqual([state, reason, "So far"]);
  expect(requests[1]).toMatchObject({
    path: "/v1/runs/chatcmpl-1",
    headers: { authorization: "Bearer sk-key" },
  });
});

test("a server that keeps no runs is asked for one only once", async () => {
  const { backend, requests } = await serving([chunk("A", "stop"), chunk("B", "stop")]);
  for (const _ of [1, 2]) await runTestTurn(backend);
  expect(requests.filter(({ json }) => !json)).toHaveLength(1);
});

test("with no session, no session id is sent, and equal first messages still differ by context", async () => {
  const { backend, posts } = await serving([DONE, DONE, DONE]);
  await runTestTurn(backend, { contextId: "a" });
  await runTestTurn(backend, { contextId: "b" });
  const history = [
    { role: "user", text: "Hi" },
    { role: "agent", text: "Yes" },
  ];
  await runTestTurn(backend, { contextId: "a", history, prompt: "More" });
  const [a, b, again] = posts().map(({ headers, json }) => [
    headers["x-hermes-session-key"],
    json.messages[1].content,
  ]);
  expect(again).toEqual(a);
  for (const value of a) expect(b).not.toContain(value);
  expect(posts().flatMap(({ headers }) => headers["x-hermes-session-id"] ?? [])).toEqual([]);
});

const base64 = (content) => Buffer.from(content).toString("base64");
const PNG = "iVBORw0KGgoAAAANSUhEUg==";

test("an image goes as an image, and a text file as text", async () => {
  const { backend, posts } = await serving([chunk("Ok", "stop")]);
  const parts = [
    { raw: PNG, mediaType: "image/png" },
    { raw: PNG, filename: "b.PNG", mediaType: "application/octet-stream" },
    { url: `data:image/png;base64,${PNG}` },
    { raw: base64("\ufeffa,b\r\né,2"), filename: "九月.csv", mediaType: "application/vnd.ms-excel" },
  ];
  await runTestTurn(backend, { parts });
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } };
  expect(posts()[0].json.messages[1].content).toEqual([
    { type: "text", text: expect.stringContaining("Hi\n\n[The content of the file 九月.csv:]\na,b\r\né,2") },
    ...[image, image, image],
  ]);
});

test.each([
  { filename: "doc.pdf", raw: base64("%PDF-1.4 all ASCII") },
  { filename: "old.txt", mediaType: "text/plain", raw: base64([0x63, 0x61, 0x66, 0xe9]) },
  { filename: "cat.png", mediaType: "image/png", url: "http://127.0.0.1:1/cat.png" },
])("any other file fails the turn by its name, before the model is asked ($filename)", async (file) => {
  const { backend, requests } = await serving([]);
  const { state, reason } = await runTestTurn(backend, { parts: [file] });
  expect([state, reason, requests]).toEqual(["failed", expect.stringContaining(file.filename), []]);
});

test("held text comes out at a pause, and a cancel closes the connection", async () => {
  let closed: Promise<unknown>;
  const { url } = await startLoopbackServer((_, response) => {
    closed = once(response, "close");
    response.writeHead(200, { "content-type": "text/event-stream" }).write(chunk("So far"));
  });
  const backend = openAiBackend({ url, model: "m" });
  const finish = await runTestTurn(backend, {}, { onOutput: (cancel) => cancel("Cancelled.") });
  expect(finish).toMatchObject({ state: "failed", reason: "Cancelled.", reply: "So far" });
  await closed;
});

test("an error that quotes the key does not show it", async () => {
  const { backend } = await serving([refusal(403, "sk-long-enough is banned")], { key: "sk-long-enough" });
  expect((await runTestTurn(backend)).reason).toContain("[the API key] is banned");
});

test("tokens are those that the server counts, or an estimate if it refuses to count", async () => {
  const usage = data({
    choices: [],
    usage: { prompt_tokens: 11, completion_tokens: 3, total_tokens: 14 },
  });
  const counting = await serving([`${chunk("Hi", "stop")}${usage}${DONE}`]);
  expect((await runTestTurn(counting.backend)).record.summary).toMatchObject({
    model: "m",
    tokens: { input: 11, output: 3 },
    isEstimate: undefined,
  });
  expect(counting.posts()[0].json.stream_options).toEqual({ include_usage: true });

  const refusing = await serving([
    refusal(422, "Extra inputs are not permitted: stream_options"),
    `${chunk("12345678", "stop")}${DONE}`,
  ]);
  expect((await runTestTurn(refusing.backend)).record.summary).toMatchObject({
    state: "completed",
    model: "m",
    tokens: { output: 2 },
    isEstimate: true,
  });
});

test.each([
  [true, "once"],
  [false, "deny"],
])("a Hermes Agent's approval request that is answered with %s gets %s", async (approved, choice) => {
  const request = {
    run_id: "run_1",
    request_id: "r1",
    command: "rm -r build",
    description: "recursive delete",
  };
  let stream: { end(text: string): void };
  const server = await startLoopbackServer(({ path }, response) => {
    if (path.endsWith("/approval")) stream.end(`${chunk("Done", "stop")}${DONE}`);
    if (path.startsWith("/v1/runs/")) return { status: 200, json: { status: "completed" } };
    stream = response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`event: approval.request\n${data(request)}`);
    return once(response, "close").then(() => undefined);
  });
  const asked = [];
  const backend = openAiBackend({ url: `${server.url}/v1`, model: "m" });
  const { reply, outputs } = await runTestTurn(
    backend,
    {},
    { approve: (action) => asked.push(action) && approved },
  );
  expect([reply, asked]).toEqual(["Done", [{ title: "recursive delete", text: "rm -r build" }]]);
  expect(server.requests[1]).toMatchObject({
    path: "/v1/runs/run_1/approval",
    json: { choice, request_id: "r1" },
  });
  expect(JSON.stringify(outputs)).not.toContain("rm -r");
});
