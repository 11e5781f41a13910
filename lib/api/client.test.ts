import { expect, test } from "vitest";
import { createApiClient } from "./client";
import { tasksApi } from "./monitor";
import { peersApi } from "./peers";

function answering(json) {
  const sent = [];
  const api = createApiClient(async (path, { method }) => {
    sent.push(`${method} ${path}`);
    return Response.json(json);
  });
  return { api, sent };
}

test("parameters are escaped, a list repeats its parameter, and empty values are left out", async () => {
  const { api, sent } = answering([]);
  await api(peersApi.remove, { name: "a/b.eth", query: { peer: "x&y" } });
  await api(tasksApi.activity, { query: { agent: ["a.eth", "b.eth"], search: "", state: undefined } });
  expect(sent).toEqual([
    "DELETE /api/agents/a%2Fb.eth/peers?peer=x%26y",
    "GET /api/tasks/activity?agent=a.eth&agent=b.eth",
  ]);
});

test("a response that breaks the contract is rejected", async () => {
  await expect(answering([{ name: 1 }]).api(peersApi.list, { name: "a.eth" })).rejects.toThrow(
    "Unexpected response",
  );
});
