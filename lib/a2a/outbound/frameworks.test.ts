import { once } from "node:events";
import { AgentCard, Task } from "@a2a-js/sdk";
import { legacyRestRouter } from "@a2a-js/sdk/compat/v0_3/server/express";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { expect, onTestFinished, test } from "vitest";
import { startLoopbackServer } from "@/lib/loopback.fixture";
import { candidateUrls } from "./addresses";
import { discoverCard, findPeerEndpoint } from "./discover";
import { adk, crewAi, fastA2a, hermesAgent, langGraph, legacyPlugin } from "./frameworks.fixture";
import { PollPacer } from "./pacing";
import { saying, scriptedPeer } from "./peer.fixture";
import { getPeerTask, sendToPeer } from "./peer-calls";

const attemptAt = (url, token = "sesame") => ({
  allowPrivate: true,
  signal: AbortSignal.timeout(20_000),
  credential: { origin: new URL(url).origin, token },
});

async function ask({ url }, { token = "sesame", parts = [{ text: "Hi" }] } = {}) {
  const options = attemptAt(url, token);
  const { endpoint, snapshot } = await sendToPeer(await findPeerEndpoint(url, options), parts, {}, options);
  return snapshot.state === "working" ? getPeerTask(endpoint, snapshot, options) : snapshot;
}

const ELEVEN = { state: "completed", reply: "11", artifacts: [], note: "" };
const answering = { SendMessage: () => ({ task: saying("completed", "11") }) };
const posts = ({ requests }) => requests.filter(({ json }) => json);

test.each([adk, langGraph, crewAi, fastA2a, hermesAgent, legacyPlugin].map((start) => [start.name, start]))(
  "a call to %s gives its answer alone",
  async (_, start) => expect(await ask(await start())).toMatchObject(ELEVEN),
);

test("a call falls back when the card says 1.0 but 1.0's methods get a bare 500", async () => {
  const peer = await fastA2a({
    supportedInterfaces: [{ url: "http://localhost:1", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  });
  expect(await ask(peer)).toMatchObject(ELEVEN);
  expect(posts(peer).filter(({ json }) => json.method === "message/send")).toHaveLength(1);
});

test("a 500 from a server that knows the method is never followed by a second send", async () => {
  const unknown = () => Promise.reject({ code: -32001, message: "Task not found" });
  const peer = await scriptedPeer({
    SendMessage: () => Promise.reject({ status: 500, json: {} }),
    GetTask: unknown,
    "tasks/get": unknown,
  });
  await expect(ask(peer)).rejects.toThrow("status 500");
  expect(posts(peer).map(({ json }) => json.method)).toEqual(["SendMessage", "GetTask"]);
});

test("the legacy plugin gets one POST a call, and all its tasks together under 20 polls a minute", async () => {
  const peer = await legacyPlugin();
  await ask(peer);
  expect(posts(peer).map(({ json }) => json.method)).toEqual(["tasks/send", "tasks/get"]);

  let now = 0;
  const pacer = new PollPacer(() => now);
  const endpoint = { url: peer.url, dialect: "legacy" };
  const due = [0, 1, 2].map(() => pacer.reserve(endpoint, 0));
  let polls = 0;
  for (; due[0] <= 60_000; polls++) {
    now = due.shift();
    due.push(now + pacer.reserve(endpoint, polls));
  }
  expect(polls).toBe(12);
});

test("the official SDK's 0.3 REST binding takes text, data and a file, and gives them back", async () => {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const executor = {
    async execute({ taskId, contextId, userMessage }, bus) {
      const task = Task.fromJSON({
        id: taskId,
        contextId,
        status: { state: "TASK_STATE_COMPLETED" },
        artifacts: [{ artifactId: "a" }],
      });
      task.artifacts[0].parts = userMessage.parts;
      bus.publish(AgentEvent.task(task));
      bus.finished();
    },
  };
  const card = AgentCard.fromJSON({
    capabilities: {},
    supportedInterfaces: [{ url, protocolBinding: "HTTP+JSON", protocolVersion: "0.3" }],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  app.get("/.well-known/agent-card.json", (_, response) =>
    response.json({ protocolVersion: "0.3.0", url, preferredTransport: "HTTP+JSON" }),
  );
  app.use(legacyRestRouter({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

  const others = [{ data: { a: 1 } }, { raw: "AAEC/w==", mediaType: "image/png" }];
  const snapshot = await ask({ url }, { parts: [{ text: "11" }, ...others] });
  expect(snapshot).toMatchObject({ ...ELEVEN, artifacts: [{ parts: others }] });
  expect(await getPeerTask(await findPeerEndpoint(url, attemptAt(url)), snapshot, attemptAt(url))).toEqual(
    snapshot,
  );
});

const secured = (scheme, more = {}) =>
  scriptedPeer(answering, { card: { securitySchemes: { key: scheme }, security: [{ key: [] }], ...more } });

test.each([
  [{ type: "apiKey", in: "header", name: "X-API-Key" }, { headers: { "x-api-key": "ann:pw" } }],
  [{ apiKeySecurityScheme: { location: "header", name: "X-Key" } }, { headers: { "x-key": "ann:pw" } }],
  [{ type: "apiKey", in: "query", name: "key" }, { path: "/?key=ann%3Apw" }],
  [{ type: "apiKey", in: "cookie", name: "sid" }, { headers: { cookie: "sid=ann:pw" } }],
  [{ type: "http", scheme: "basic" }, { headers: { authorization: "Basic YW5uOnB3" } }],
  [{ httpAuthSecurityScheme: { scheme: "Bearer" } }, { headers: { authorization: "Bearer ann:pw" } }],
  [{ type: "oauth2", flows: {} }, { headers: { authorization: "Bearer ann:pw" } }],
])("the secret goes where %j says, and only there", async (scheme, request) => {
  const peer = await secured(scheme);
  await ask(peer, { token: "ann:pw" });
  expect(posts(peer)).toMatchObject([request]);
  expect(posts(peer)[0].headers.authorization).toBe(request.headers?.authorization);
});

test.each([
  [{ type: "mutualTLS" }, {}, "client certificate", true],
  [{ type: "http", scheme: "digest" }, {}, "digest", true],
  [{ type: "apiKey", in: "header", name: "Host" }, {}, '"Host"', true],
  [{}, { security: [{ a: [], b: [] }] }, "several credentials", true],
  [{ openIdConnectSecurityScheme: {} }, {}, "cannot get or renew", false],
])("an unsupported scheme is a problem (%j)", async (scheme, more, words, blocks) => {
  const { url } = await secured(scheme, more);
  expect((await discoverCard(url, attemptAt(url))).problems).toEqual([
    { text: expect.stringContaining(words), blocks },
  ]);
});

test("a supported scheme is chosen from a card's alternatives", async () => {
  const securitySchemes = {
    tls: { mtlsSecurityScheme: {} },
    key: { apiKeySecurityScheme: { location: "header", name: "K" } },
  };
  const securityRequirements = [{ schemes: { tls: {} } }, { schemes: { key: { list: [] } } }];
  const peer = await scriptedPeer(answering, { card: { securitySchemes, securityRequirements } });
  await ask(peer);
  expect(posts(peer)[0].headers.k).toBe("sesame");
});

test("an error that quotes the token does not show it", async () => {
  const peer = await scriptedPeer({
    SendMessage: () => Promise.reject({ code: 1, message: "Bad key open-sesame" }),
  });
  await expect(ask(peer, { token: "open-sesame" })).rejects.toThrow("Bad key [token]");
});

test.each([
  ["http://localhost:8000/", "http://localhost:8001/", ["http://localhost:8001/", "http://localhost:8000/"]],
  ["http://0.0.0.0:8000/rpc", "http://a.test:81/", ["http://a.test:81/rpc"]],
  ["http://localhost:8000/", "https://a.test/x/", ["https://a.test/x/", "https://a.test/"]],
  ["http://localhost/a2a/x", "https://a.test/p/a2a/x/", ["https://a.test/p/a2a/x", "https://a.test/a2a/x"]],
  ["http://a.test/x", "https://a.test/x/", ["https://a.test/x"]],
  ["https://a.test/", "https://a.test/x/", ["https://a.test/x/", "https://a.test/"]],
  ["https://a.test/rpc", "https://a.test/cards/", ["https://a.test/rpc", "https://a.test/cards/rpc"]],
  ["http://agent:8000/", "http://a.test/", ["http://a.test/", "http://agent:8000/"]],
  ["https://a.test:8443/", "https://a.test/", ["https://a.test:8443/"]],
  ["https://b.test/", "https://a.test/", ["https://b.test/"]],
])("a card that says %s and is found beneath %s is called at %j", (written, base, addresses) => {
  expect(candidateUrls(new URL(written), new URL(base))).toEqual(addresses);
});

test("behind a port mapping and a path prefix, the call and its token go where the card was found", async () => {
  const inner = await scriptedPeer(answering);
  const outer = await startLoopbackServer(({ path, json }) => {
    if (path === "/team/.well-known/agent-card.json")
      return { supportedInterfaces: [{ url: inner.url, protocolBinding: "JSONRPC" }] };
    return path === "/team/" ? { id: json.id, result: answering.SendMessage() } : { status: 404, json: {} };
  });
  expect(await ask({ url: `${outer.url}/team` })).toMatchObject(ELEVEN);
  expect([posts(outer)[0].headers.authorization, inner.requests]).toEqual(["Bearer sesame", []]);
});
