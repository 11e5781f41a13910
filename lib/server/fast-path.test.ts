import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, test, vi } from "vitest";
import { withFastPath } from "./fast-path";
import { JsonReply } from "./http/responses";

vi.mock("./routes/handler", async (original) => ({
  ...(await original()),
  respond: async (_run, { headers }, params) =>
    new JsonReply(headers.get("x-length") ? "a".repeat(Number(headers.get("x-length"))) : params),
}));

const server = createServer(withFastPath((_, response) => response.end('"Next"')));
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close());

test.each([
  ["POST /api/a2a/a.eth", { name: "a.eth", path: [] }],
  ["POST /api/a2a/a.eth/?A2A-Version=1.0", { name: "a.eth", path: [] }],
  ["POST /api/a2a/a.eth/tasks/1:cancel", { name: "a.eth", path: ["tasks", "1:cancel"] }],
  ["POST /api/agents/a.eth/work/claim", { name: "a.eth" }],
  ["POST /api/agents/a.eth/work/claim/more", "Next"],
  ["POST /api/agents/a.eth/tokens", "Next"],
  ["POST /api/a2a/%C3%A9.eth", "Next"],
  ["POST /api/a2a/", "Next"],
  ["GET /api/a2a/a.eth", "Next"],
])("%s goes to %j", async (line, expected) => {
  const [method, path] = line.split(" ");
  const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, { method });
  expect(await response.json()).toEqual(expected);
});

test.each([
  ["/api/rpc", 5000, "gzip, br", "gzip"],
  ["/api/rpc", 5000, "identity", null],
  ["/api/rpc", 100, "gzip, br", null],
  ["/api/a2a/a.eth", 5000, "gzip, br", null],
])(
  "%s answers %i letters to a client that accepts %s with the encoding %s",
  async (path, length, accept, used) => {
    const headers = { "x-length": `${length}`, "accept-encoding": accept };
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, {
      method: "POST",
      headers,
    });
    expect(response.headers.get("content-encoding")).toBe(used);
    expect(await response.json()).toBe("a".repeat(length));
  },
);
