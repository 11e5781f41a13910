import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/lib/localnet/local-network.fixture";
import { runTestTurn } from "../backend.fixture";
import { acpBackend } from "./acp";
import { chooseWorkspace } from "./acp/workspace";

const AGENT = join(import.meta.dirname, "acp/agent.fixture.js");

function scripted(capabilities = {}, args = [AGENT, JSON.stringify(capabilities)]) {
  const log = [];
  const onLog = (text) => log.push(text);
  const backend = acpBackend(
    { command: process.execPath, args, env: process.env, onLog },
    tmpdir(),
    scratchFolder(onTestFinished),
  );
  onTestFinished(async () => (await backend).close());
  const turn = (prompt, request?, options?) =>
    runTestTurn(backend, { prompt, parts: [{ text: prompt }], ...request }, options);
  return { log, turn, received: async (...args) => JSON.parse((await turn(...args)).reply) };
}

const exchange = (text) => [
  { role: "user", text },
  { role: "agent", text: "Done" },
];

test("a conversation keeps its session, which is told only what it has not seen", async () => {
  const { received } = scripted();
  const first = await received("One", { history: exchange("Zero") });
  expect(first.session).toEqual({ cwd: tmpdir(), mcpServers: [] });
  expect(first.prompt[0].text).toMatch(/Be brief\..*"Zero".*One$/s);

  const history = [...exchange("Zero"), ...exchange("One"), { role: "user", text: "An aside" }];
  const second = await received("Two", { history });
  expect(second.pid).toBe(first.pid);
  expect(second.prompt[0].text).toMatch(/^\[Earlier[^\n]*\n\n\[{"role":"user","text":"An aside"}]\n\nTwo$/);
  expect((await received("Two", { contextId: "other" })).pid).not.toBe(first.pid);
});

test("a session is replaced when the Anima changes, or the history leaves its last turn out", async () => {
  const { received } = scripted({ sessionCapabilities: { systemPrompt: {} } });
  const first = await received("One");
  expect([first.session.systemPrompt.content[0].text, first.prompt[0].text]).toEqual(["Be brief.", "One"]);
  const edited = { instructions: async () => ({ text: "Be kind." }) };
  const second = await received("Two", { history: exchange("One") }, edited);
  expect(second.session.systemPrompt.content[0].text).toBe("Be kind.");
  const third = await received("Three", { history: exchange("One") }, edited);
  expect(new Set([first.pid, second.pid, third.pid]).size).toBe(3);
});

test("a permission is refused once, and only the owner sees the tool's arguments", async () => {
  const { turn, log } = scripted();
  const { state, reply, notes, outputs } = await turn("tool");
  expect([state, reply, notes]).toEqual([
    "completed",
    "Let me look.\n\nI got reject_once.",
    ["Using a tool (execute)"],
  ]);
  expect(JSON.stringify(outputs)).not.toContain("rm -rf");
  expect(log.filter((line) => line.includes("rm -rf"))).toHaveLength(1);
});

test("the owner is asked for a permission, and an approval covers that one call", async () => {
  const asked = [];
  const { reply, record } = await scripted().turn(
    "tool",
    {},
    { approve: (action) => asked.push(action) > 0 },
  );
  expect(reply).toContain("I got allow_once.");
  expect(asked).toMatchObject([{ title: "rm -rf /home/owner/work", tool: "execute (any)" }]);
  expect(record.detail.spans).toMatchObject([{ kind: "tool", name: "rm -rf /home/owner/work" }]);
});

test("a folder that holds a key file is not used as a workspace", () => {
  const [repository, state] = [scratchFolder(onTestFinished), scratchFolder(onTestFinished)];
  expect(chooseWorkspace(repository, [state], state).folder).toBe(repository);
  expect(chooseWorkspace(tmpdir(), [state], state).folder).toBe(join(state, "workspace"));
});

test.each([
  ["stop max_tokens", "So far", "used up its tokens"],
  ["stop max_turn_requests", "So far", "limit on steps"],
  ["stop refusal", "So far", "refused to go on"],
  ["stop cancelled", "So far", "cancelled the turn"],
  ["tool silent", "Let me look.", "needs its owner's approval"],
  ["nothing", "", "empty reply"],
  ["exit", "So far", "exited with status 3"],
  ["error -32000", "", "not signed in"],
  ["error -32603", "", "owner's log has the cause"],
])("%s fails the turn, and keeps its partial output", async (prompt, reply, why) => {
  const result = await scripted().turn(prompt);
  expect(result).toMatchObject({ state: "failed", reply, reason: expect.stringContaining(why) });
  expect(result.reason).not.toContain("/home/owner");
});

test("a program that does not speak ACP fails the turn", async () => {
  const { reason } = await scripted({}, ["-e", "console.log('Usage: agent [options]')"]).turn("Hi");
  expect(reason).toContain("exited with status 0");
});

test("an image goes inline to an agent that takes images, and to any other by its path", async () => {
  const parts = [{ text: "Look" }, { raw: "/9j/AA==", filename: "cat.JPG" }];
  const { prompt } = await scripted({ promptCapabilities: { image: true } }).received("Look", { parts });
  expect(prompt[1]).toEqual({ type: "image", data: "/9j/AA==", mimeType: "image/jpeg" });
  expect((await scripted().received("Look", { parts })).prompt[1]).toMatchObject({
    type: "resource_link",
    name: "cat.JPG",
    size: 4,
  });
});

test("a cancel ends a stubborn agent, and what it has started", async () => {
  const { reply, reason } = await scripted().turn("hang", {}, { onOutput: (cancel) => cancel("Cancelled.") });
  expect(reason).toBe("Cancelled.");
  const alive = () =>
    execFileSync("ps", ["-axo", "pid=,stat="], { encoding: "utf8" })
      .split("\n")
      .map((line) => line.trim().split(/\s+/))
      .filter(([pid, state]) => reply.split(" ").includes(pid) && !state.startsWith("Z"));
  expect(reply).toMatch(/^\d+ \d+$/);
  await expect.poll(alive).toEqual([]);
});
