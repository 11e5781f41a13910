// Fake A2A servers. Each copies the quirks that are in one framework's source code.
import { startLoopbackServer } from "@/lib/loopback.fixture";

export const text = (said, metadata?) => ({ kind: "text", text: said, metadata });
const NOT_FOUND = { status: 404, json: { detail: "Not Found" } };
const CARD = { name: "Peer", description: "Helps.", version: "1", skills: [{ id: "help" }] };
const result = ({ id }, value) => ({ jsonrpc: "2.0", id, result: value });
const error = ({ id }, code, message) => ({ jsonrpc: "2.0", id, error: { code, message } });
const task = (state, more = {}) => ({ kind: "task", id: "t", contextId: "c", status: { state }, ...more });

/** Mounted at /a2a/<name>. Its card gives the address that it listens on. Each event is an artifact. */
export async function adk() {
  const peer = await startLoopbackServer(({ path, json }) => {
    if (path === "/a2a/calc/.well-known/agent-card.json")
      return { ...CARD, protocolVersion: "0.3.0", url: "http://localhost:1/a2a/calc" };
    if (path !== "/a2a/calc" || !json) return NOT_FOUND;
    if (json.method === "message/send") return result(json, task("submitted"));
    const step = (adk_type) => ({ kind: "data", data: { name: "add" }, metadata: { adk_type } });
    const events = [
      [text("Let me add that."), step("function_call")],
      [step("function_response")],
      [text("The floor is 40.", { adk_thought: true }), text("11", { adk_thought: false })],
    ];
    return result(
      json,
      task("completed", { artifacts: events.map((parts, index) => ({ artifactId: `${index}`, parts })) }),
    );
  });
  return { ...peer, url: `${peer.url}/a2a/calc` };
}

/** Its card is selected by a query and needs the API key. Fetching a task needs the context id. */
export async function langGraph() {
  const peer = await startLoopbackServer(({ path, headers, json }) => {
    if (headers["x-api-key"] !== "sesame")
      return { status: 403, json: { detail: "Missing authentication headers" } };
    if (path === "/.well-known/agent-card.json?assistant_id=calc")
      return { ...CARD, protocolVersion: "0.3.0", url: `${peer.url}/a2a/calc` };
    if (path !== "/a2a/calc" || !json) return NOT_FOUND;
    if (json.method === "message/send") return result(json, task("working"));
    if (!json.params.contextId)
      return error(json, -32602, "Missing required parameter: contextId (thread_id)");
    const message = { role: "agent", parts: [text("Task completed successfully")] };
    const history = [
      { role: "user", parts: [text("Hi")] },
      { role: "agent", parts: [text("11")] },
    ];
    return result(json, task("completed", { status: { state: "completed", message }, history }));
  });
  return { ...peer, url: `${peer.url}/a2a/calc` };
}

/** It answers at once, in an artifact and again in the history. It redirects to its trailing slash. */
export async function crewAi() {
  const peer = await startLoopbackServer(({ path, json }) => {
    if (path === "/crew/.well-known/agent-card.json")
      return { ...CARD, protocolVersion: "0.3.0", url: `${peer.url}/crew` };
    if (path === "/crew") return { status: 307, headers: { location: "http://inner:8000/crew/" } };
    if (path !== "/crew/" || !json) return NOT_FOUND;
    const artifacts = [{ artifactId: "a", name: "result_t", parts: [text("11")] }];
    return result(json, task("completed", { artifacts, history: [{ role: "agent", parts: [text("11")] }] }));
  });
  return { ...peer, url: `${peer.url}/crew` };
}

/** A request that fails its validation, as an unknown method does, gets a bare 500. */
export const fastA2a = (card = { protocolVersion: "0.3.0", url: "http://localhost:1" }) =>
  startLoopbackServer(({ json }, response) => {
    if (!json) return { ...CARD, ...card };
    const { method, params } = json;
    if (method === "tasks/get") {
      const artifacts = [{ artifactId: "a", name: "result", parts: [text("11")] }];
      return params.id === "t"
        ? result(json, task("completed", { artifacts }))
        : error(json, -32001, "Task not found");
    }
    if (method === "message/send" && (!params.configuration || params.configuration.acceptedOutputModes))
      return result(json, task("submitted"));
    response.writeHead(500).end("Internal Server Error");
  });

/** It speaks 1.0, answers in both the status and an artifact, and rejects a context's sixth message. */
export async function hermesAgent() {
  const turns = new Map();
  const peer = await startLoopbackServer(({ json }) => {
    if (!json)
      return {
        ...CARD,
        supportedInterfaces: [{ url: peer.url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
      };
    const { contextId = `ctx-${turns.size}` } = json.params.message;
    turns.set(contextId, (turns.get(contextId) ?? 0) + 1);
    const full = turns.get(contextId) > 5;
    const parts = [
      {
        text: full ? `Anti-loop protection: context ${contextId} exceeded 5 turns.` : "11",
        mediaType: "text/plain",
      },
    ];
    const status = {
      state: full ? "TASK_STATE_REJECTED" : "TASK_STATE_COMPLETED",
      message: { role: "ROLE_AGENT", parts },
    };
    return result(json, {
      task: { id: "t", contextId, status, artifacts: full ? [] : [{ artifactId: "a", parts }] },
    });
  });
  return peer;
}

/** The `hermes-a2a` plugin. Its card says 0.2.0, and its methods are older. */
export const legacyPlugin = () =>
  startLoopbackServer(({ path, json }) => {
    if (!json)
      return path === "/.well-known/agent.json"
        ? { ...CARD, protocolVersion: "0.2.0", url: "http://0.0.0.0:1" }
        : NOT_FOUND;
    const answer = (state, said) =>
      result(json, {
        id: json.params.id,
        status: { state },
        artifacts: [{ parts: [{ type: "text", text: said }] }],
      });
    if (json.method === "tasks/send") return answer("working", "(processing)");
    return json.method === "tasks/get" ? answer("completed", "11") : error(json, -32601, "Method not found");
  });
