import { startLoopbackServer } from "@/lib/loopback.fixture";

export const peerTask = (state, more = {}) => ({
  id: "theirs",
  contextId: "their-context",
  status: { state },
  ...more,
});

export const saying = (state, text) =>
  peerTask(state, { status: { state, message: { role: "agent", parts: [{ kind: "text", text }] } } });

/** An A2A agent whose methods the test supplies. What a method throws becomes its JSON-RPC error. */
export async function scriptedPeer(
  methods,
  { cardAt = "/.well-known/agent-card.json", token, card = {} } = {},
) {
  const peer = await startLoopbackServer(async ({ path, headers, json }) => {
    if (token && headers.authorization !== `Bearer ${token}`) return { status: 401, json: {} };
    if (!json) {
      const supportedInterfaces = [{ url: peer.url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
      const whole = {
        name: "Peer",
        description: "Helps.",
        version: "1",
        skills: [{ id: "help" }],
        supportedInterfaces,
        ...card,
      };
      return path === cardAt ? whole : { status: 404, json: {} };
    }
    const envelope = { jsonrpc: "2.0", id: json.id };
    if (!methods[json.method]) return { ...envelope, error: { code: -32601, message: "Method not found" } };
    try {
      return { ...envelope, result: await methods[json.method](json.params) };
    } catch (error) {
      return error.status ? error : { ...envelope, error };
    }
  });
  return {
    ...peer,
    calls: (method) =>
      peer.requests.filter(({ json }) => json?.method === method).map(({ json }) => json.params),
  };
}
