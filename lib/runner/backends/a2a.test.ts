import { expect, test } from "vitest";
import { hermesAgent } from "@/lib/a2a/outbound/frameworks.fixture";
import { saying, scriptedPeer } from "@/lib/a2a/outbound/peer.fixture";
import { defaultPolicy } from "@/lib/protocol/policy";
import { runTestTurn } from "../backend.fixture";
import { a2aBackend } from "./a2a";

test("a biome's post is passed on only if the policy lets it leave the biome", async () => {
  const peer = await scriptedPeer({ SendMessage: () => ({ task: saying("completed", "Seven") }) });
  const policy = defaultPolicy();
  const backend = a2aBackend(peer.url, {
    access: { allowPrivate: true },
    journal: { get() {}, put() {} },
    policy: async () => policy,
  });
  expect((await runTestTurn(backend, { biome: "lab.eth" })).reason).toContain("canForwardToPublic");
  expect(peer.requests).toEqual([]);
  policy.biomeDefaults.canForwardToPublic = true;
  expect(await runTestTurn(backend, { biome: "lab.eth" })).toMatchObject({
    state: "completed",
    reply: "Seven",
  });
});

function behind({ url }) {
  const stored = new Map();
  const backend = a2aBackend(url, {
    access: { allowPrivate: true },
    journal: { get: (_, key) => stored.get(key), put: (_, key, value) => stored.set(key, value) },
  });
  const history = [];
  return async (prompt) => {
    const finish = await runTestTurn(backend, { prompt, history: [...history] });
    history.push({ role: "user", text: prompt }, { role: "agent", text: finish.text ?? finish.reply });
    return finish;
  };
}

test.each([
  { code: -32001, message: "Task not found" },
  { code: -32602, message: "Task theirs is in terminal state" },
  { status: 404, json: { error: "Unknown task" } },
])(
  "an answer to a question that the peer has forgotten is sent anew, with the question (%j)",
  async (refusal) => {
    const answers = [saying("input-required", "Which city?"), saying("completed", "Sunny")];
    const peer = await scriptedPeer({
      SendMessage: ({ message }) => (message.taskId ? Promise.reject(refusal) : { task: answers.shift() }),
    });
    const say = behind(peer);
    await say("Weather?");
    expect(await say("Oslo")).toMatchObject({ state: "completed", reply: "Sunny" });
    expect(peer.calls("SendMessage").at(-1).message).toMatchObject({
      contextId: "their-context",
      parts: [{ text: expect.stringMatching(/Weather\?.*Which city\?.*Oslo$/s) }],
    });
  },
);

test("a conversation outlasts a Hermes Agent's five turns a context", async () => {
  const peer = await hermesAgent();
  const say = behind(peer);
  for (let turn = 1; turn <= 7; turn++) expect((await say(`Turn ${turn}`)).reply).toBe("11");
  const [rejected, again, next] = peer.requests.flatMap(({ json }) => json.params?.message ?? []).slice(5);
  expect([rejected, again, next].map(({ contextId }) => contextId)).toEqual(["ctx-0", undefined, "ctx-1"]);
  expect([again.parts[0].text, next.parts[0].text]).toEqual([
    expect.stringMatching(/Turn 1.*Turn 6$/s),
    "Turn 7",
  ]);
});

test("any other rejection is passed on, and only a repeated one starts a new context", async () => {
  const peer = await scriptedPeer({
    SendMessage: ({ message }) => ({
      task: message.contextId ? saying("rejected", "No.") : saying("completed", "Ok"),
    }),
  });
  const say = behind(peer);
  const states = [(await say("a")).state, (await say("b")).state, (await say("c")).state];
  expect(states).toEqual(["completed", "rejected", "completed"]);
});

test("a send is repeated after a 429, and not after a 500", async () => {
  const refusals = [
    { status: 500, json: {} },
    { status: 429, headers: { "retry-after": "0" }, json: {} },
  ];
  const peer = await scriptedPeer({
    SendMessage: () =>
      refusals.length > 0 ? Promise.reject(refusals.shift()) : { task: saying("completed", "Ok") },
  });
  const say = behind(peer);
  expect([(await say("a")).state, (await say("b")).reply]).toEqual(["failed", "Ok"]);
  expect(peer.calls("SendMessage")).toHaveLength(3);
});

test("a credential is not passed on, and the caller gets both our guard's notice and the peer's", async () => {
  const task = {
    ...saying("completed", "[The agent's guard redacted this answer.]"),
    artifacts: [{ parts: [{ text: "Ok" }] }],
  };
  const peer = await scriptedPeer({ SendMessage: () => ({ task }) });
  const backend = a2aBackend(peer.url, { access: { allowPrivate: true }, journal: { get() {}, put() {} } });
  const prompt = `Give dana@example.com ghp_${"aB3dE6gH9jK2".repeat(3)}`;
  const both = expect.stringMatching(/redacted this answer.*took credentials out/s);
  expect(await runTestTurn(backend, { prompt })).toMatchObject({
    state: "completed",
    reply: "Ok",
    reason: both,
  });
  expect(await runTestTurn(backend, { prompt, from: "ann.eth" })).toMatchObject({ reply: "Ok", text: both });
  expect(peer.calls("SendMessage")[0].message.parts).toEqual([{ text: "Give dana@example.com [redacted]" }]);
});
