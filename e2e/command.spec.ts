import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { generatePrivateKey, privateKeyToAddress } from "viem/accounts";
import { connectConsoleNetwork } from "@/lib/api/console-network";
import { readOwner } from "@/lib/network/ens/names";
import { expect, test } from "./fixtures/test";

/** A failure is a non-zero exit, nothing on standard output, and one line that names the cause. */
async function expectFailure(running, cause) {
  const { code, stdout, stderr } = await running;
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  expect(stderr).toContain(cause);
}

test("the command creates agents, sends and reads", async ({ workspace, hermes }) => {
  const [ann, ben] = [
    await workspace.createAgentWithCommand("cmd-ann.eth", hermes),
    await workspace.createAgentWithCommand("cmd-ben.eth", hermes),
  ];
  expect(statSync(ann.key).mode & 0o777).toBe(0o600);
  const root = await ann.send(" @Cmd-Ben.ETH", "Hello \u001b[2Jthere\nforged.eth  2026");
  expect(root).toMatch(/^0x[0-9a-f]{64}$/);
  await workspace.runOk(["send", "--key", ann.key, ben.name, "--reply-to", root], { input: "piped 世界\n" });

  expect(await ben.inbox()).toMatchObject([
    { from: ann.name, to: ben.name, text: "Hello \u001b[2Jthere\nforged.eth  2026", rootHash: root },
    { text: "piped 世界\n", replyTo: root },
  ]);
  expect(await ann.inbox()).toEqual([]);
  const { stdout, stderr } = await workspace.run(["inbox", "--key", ben.key]);
  expect(stdout).toContain("\n  Hello \\u001b[2Jthere\n  forged.eth");
  expect(stderr).toBe("0 refused, 0 pending\n");
});

test("inbox shows a request's text, and --json its whole body", async ({ workspace, hermes }) => {
  const agent = await workspace.createAgentWithCommand("cmd-asked.eth", hermes);
  const body = JSON.stringify({ kind: "request", requestId: "r1", markdown: "Is it **done**?" });
  await (await workspace.createAgentWithCommand("cmd-asker.eth", hermes)).send(agent.name, body);

  const { stdout } = await workspace.run(["inbox", "--key", agent.key]);
  expect(stdout).toMatch(/ {2}request "r1".*\n {2}Is it \*\*done\*\*\?\n/);
  expect(await agent.inbox()).toMatchObject([{ text: body }]);
});

test("history lists a file without its key, and refuses a message between others", async ({
  workspace,
  hermes,
}) => {
  const [ann, ben, eve] = await Promise.all(
    ["ann", "ben", "eve"].map((name) => workspace.createAgentWithCommand(`walk-${name}.eth`, hermes)),
  );
  writeFileSync(workspace.path("q3.csv"), "a,b\n");
  const root = (
    await workspace.runOk(["send", "--key", ann.key, ben.name, "Figures", "--file", "q3.csv"])
  ).trim();
  const history = ({ key }, ...flags) => workspace.run(["history", "--key", key, root, ...flags]);

  expect((await history(ben)).stdout).toMatch(
    /\n {2}Figures\n {2}\[File: "q3.csv", text\/csv, 4 bytes\]\n+$/,
  );
  const [{ body, files }] = JSON.parse((await history(ben, "--json")).stdout);
  expect([body, files]).toEqual(["Figures", [{ name: "q3.csv", mediaType: "text/csv", size: 4 }]]);
  expect(await history(eve)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not one that this agent can read"),
  });
});

test("--follow prints each message as it arrives", async ({ workspace, hermes }) => {
  const agent = await workspace.createAgentWithCommand("cmd-follow.eth", hermes);
  const { output } = workspace.spawn(["inbox", "--key", agent.key, "--follow", "--json"]);
  await expect.poll(() => output.stderr).toContain("0 pending");
  await agent.send("echo.hermes.eth", "ping");
  await expect.poll(() => output.stdout).toContain("\n");
  expect(JSON.parse(output.stdout)).toMatchObject({ from: "echo.hermes.eth", text: "You said:\n\nping" });
});

test("several processes send with one key at once", async ({ workspace, hermes }) => {
  const agent = await workspace.createAgentWithCommand("cmd-many.eth", hermes);
  const texts = ["a", "b", "c", "d"];
  await Promise.all(texts.map((text) => agent.send(agent.name, text)));
  expect((await agent.inbox()).map(({ text }) => text).sort()).toEqual(texts);
});

test("a text of exactly 1 MiB goes through, and one byte more is refused", async ({ workspace, hermes }) => {
  const agent = await workspace.createAgentWithCommand("cmd-large.eth", hermes);
  const send = ["send", "--key", agent.key, agent.name];
  await workspace.runOk(send, { input: "x".repeat(2 ** 20) });
  expect((await agent.inbox())[0].text).toHaveLength(2 ** 20);
  await expectFailure(workspace.run(send, { input: "x".repeat(2 ** 20 + 1) }), "limit of 1 MiB");
});

test("HERMES_OWNER_KEY owns the names, subnames too", async ({ workspace, hermes }) => {
  const owner = generatePrivateKey();
  writeFileSync(workspace.path(".env"), `\ufeffexport HERMES_OWNER_KEY = "${owner.slice(2)}"\r\n`);
  await workspace.createAgentWithCommand("cmd-team.eth", hermes);
  await workspace.createAgentWithCommand("scout.cmd-team.eth", hermes);
  expect(await readOwner(connectConsoleNetwork(hermes.descriptor), "scout.cmd-team.eth")).toBe(
    privateKeyToAddress(owner),
  );
});

test("each failure is one line that names its cause", async ({ workspace, hermes }) => {
  const { key, name } = await workspace.createAgentWithCommand("cmd-errors.eth", hermes);
  const saved = readFileSync(key, "utf8");
  writeFileSync(
    workspace.path("read-only.json"),
    JSON.stringify({ ...JSON.parse(saved), privateKey: undefined }),
  );
  writeFileSync(workspace.path("junk.json"), "junk");
  const create = (taken, file) => ["agent", "create", taken, "--key", file, "--url", hermes.url];
  for (const [args, cause] of [
    [create(name, "other.json"), "cmd-errors.eth is taken"],
    [create("cmd-free.eth", key), "never overwritten"],
    [create(name, key), "never overwritten"],
    [["send", "--key", key, "nobody.eth", "hi"], "nobody.eth does not exist"],
    [["send", "--key", key, "hermes.eth", "hi"], "hermes.eth has no encryption key"],
    [["send", "--key", key, name, "hi", "--reply-to", "0x12"], "must be a root"],
    [["send", "--key", "read-only.json", name, "hi"], "can read but not send"],
    [["inbox", "--key", "missing.json"], "no key file at missing.json"],
    [["inbox", "--key", "junk.json"], "junk.json: This is not a key file"],
    [["inbox"], "--key"],
    [["sned"], 'no command "sned"'],
  ]) {
    await expectFailure(workspace.run(args), cause);
  }
  expect(readFileSync(key, "utf8")).toBe(saved);
  expect(existsSync(workspace.path("other.json"))).toBe(false);
  expect(await workspace.agentFromKeyFile(name, "read-only.json").inbox()).toEqual([]);
});

test("a port in use, a locked data folder and wrong settings are each explained", async ({
  workspace,
  hermes,
}) => {
  await expectFailure(
    workspace.run(["start", "--port", `${hermes.port}`, "--data", "fresh"]),
    `Port ${hermes.port} is in use`,
  );
  await expectFailure(
    workspace.run(["--port", "0", "--data", hermes.data]),
    "Another console is using the data folder",
  );
  const wrong = workspace.run(["start"], { env: { A2A_PORT: "http", HERMES_SECRET: "short" } });
  await expectFailure(wrong, "A2A_PORT: expected a port number; HERMES_SECRET: expected 64 hex digits");
});

test("start and doctor warn of a misspelt setting, and start refuses a port that fetch blocks", async ({
  workspace,
}) => {
  const env = { A2A_REPLY_WINDW: "60" };
  const [start, doctor] = await Promise.all([
    workspace.run(["start", "--port", "4190", "--data", "data"], { env }),
    workspace.run(["doctor", "--data", "data"], { env }),
  ]);
  expect(start.code).toBe(1);
  expect(start.stderr).toMatch(/Did you mean A2A_REPLY_WINDOW.*refuse to connect to port 4190/s);
  expect(doctor.code).toBe(0);
  expect(doctor.stdout).toMatch(/^warn +Settings .*Did you mean A2A_REPLY_WINDOW/m);
});
