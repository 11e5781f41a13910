import { execFileSync, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { encodeFunctionData, namehash, parseAbi } from "viem";
import { openAgentClient } from "@/lib/cli/open-agent";
import { Caller, createA2aAgent, message, replyOf } from "./fixtures/a2a";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";

/** Lists the running processes. Zombies are left out, because they have already exited. */
function processes() {
  return execFileSync("ps", ["-axo", "pid=,ppid=,stat=,args="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent, , ...args]) => ({
      pid: Number(pid),
      parent: Number(parent),
      command: args.join(" "),
    }));
}

const childrenOf = ({ child }) => processes().filter(({ parent }) => parent === child.pid);
const survivors = (known) => processes().filter(({ pid }) => known.some((other) => other.pid === pid));
const anvilOf = (hermes) => childrenOf(hermes).find(({ command }) => command.includes("anvil"));

test("after kill -9 under load, a restart has all that was acknowledged", async ({
  workspace,
  openBrowser,
}) => {
  const first = await workspace.startConsole();
  const { key, name, inbox } = await workspace.createAgent("survivor.eth", first);
  const user = await (await openBrowser({ at: first })).onboard("watcher.eth");
  await user.sendMessage("Before the crash");
  await expect(user.messages).toHaveCount(2);

  const agent = await Hermes.open(key);
  const acknowledged = [];
  const sendUntilItFails = async (lane) => {
    for (let n = 0; n < 500; n++) acknowledged.push((await agent.send(name, `${lane}.${n}`)).rootHash);
  };
  const load = Promise.allSettled([1, 2, 3].map(sendUntilItFails));
  await expect.poll(() => acknowledged.length, { intervals: [10] }).toBeGreaterThan(30);
  const anvil = anvilOf(first);
  first.child.kill("SIGKILL");
  spawnSync("kill", ["-9", `${anvil.pid}`]);
  await Promise.all([load, first.ended]);
  await expect(user.page.getByText("Offline", { exact: true })).toBeVisible();

  const second = await workspace.startConsole({ port: first.port });
  expect(second.descriptor).toEqual(first.descriptor);
  expect((await inbox()).map(({ rootHash }) => rootHash)).toEqual(expect.arrayContaining(acknowledged));
  await expect(user.page.getByText("Live", { exact: true })).toBeVisible();
  await user.sendMessage("After the crash");
  await expect(user.message("After the crash", "echo.hermes.eth")).toBeVisible();
  await expect(user.messages).toHaveCount(4);
  user.allowErrors(/Failed to load resource/);
});

test("Ctrl-C leaves no process behind", async ({ workspace }) => {
  const hermes = await workspace.startConsole();
  const children = childrenOf(hermes);
  expect(anvilOf(hermes)).toBeDefined();
  process.kill(-hermes.child.pid, "SIGINT");
  expect(await hermes.ended).toMatchObject({ code: 0, stdout: `Ready: ${hermes.url}\n` });
  expect(survivors(children)).toEqual([]);
});

test("anvil does not outlive a console that is killed outright", async ({ workspace }) => {
  const hermes = await workspace.startConsole();
  const children = childrenOf(hermes);
  expect(anvilOf(hermes)).toBeDefined();
  hermes.child.kill("SIGKILL");
  await expect.poll(() => survivors(children)).toEqual([]);
});

test("with the chain frozen, health gives 503 and tasks work, and a change of owner is noticed afterwards", async ({
  workspace,
}) => {
  const hermes = await workspace.startConsole();
  const agent = await createA2aAgent(workspace, hermes, "frozen.eth");
  const caller = await agent.createCaller("desk");
  const health = async () => (await fetch(`${hermes.url}/api/health`)).status;
  const { pid } = anvilOf(hermes);
  process.kill(pid, "SIGSTOP");
  await expect.poll(health).toBe(503);
  const asking = caller.ask("Still there?");
  await (await agent.claimTurn()).finish("Yes");
  const { id } = await asking;
  expect(replyOf(await caller.get(id))).toBe("Yes");
  expect((await agent.api("/api/tasks?agent=frozen.eth")).rows).toMatchObject([{ id, state: "completed" }]);
  await workspace.runOk(["a2a", "list", "--key", agent.key]);
  await expect(agent.createCaller("another")).rejects.toThrow("chain does not answer");

  process.kill(pid, "SIGCONT");
  await expect.poll(health).toBe(200);
  const { signer, network } = (await openAgentClient({ key: agent.key })).agent;
  const abi = parseAbi(["function setOwner(bytes32, address)"]);
  const data = encodeFunctionData({ abi, args: [namehash(agent.name), `0x${"11".repeat(20)}`] });
  await signer.send({ to: network.config.contracts.ensRegistry, data });
  await expect.poll(async () => (await caller.call("GetTask", { id })).status).toBe(404);
});

test("with no room to write, writes get 503 and reads work, until there is room again", async ({
  workspace,
}) => {
  test.skip(process.platform !== "linux", "It needs prlimit.");
  const hermes = await workspace.startConsole();
  const agent = await createA2aAgent(workspace, hermes, "full.eth");
  const { id } = await agent.local.submit("Before");
  const limitFileSize = (bytes) =>
    execFileSync("prlimit", [`--pid=${hermes.child.pid}`, `--fsize=${bytes}:`]);
  const health = async () => (await fetch(`${hermes.url}/api/health`)).status;
  const send = () =>
    agent.local.call("SendMessage", { message: message("Hi"), configuration: { returnImmediately: true } });

  limitFileSize(0);
  await expect.poll(health).toBe(503);
  const refused = await send();
  expect([refused.status, await refused.text()]).toEqual([503, expect.stringContaining("disk may be full")]);
  await expect(agent.createCaller("desk")).rejects.toThrow("disk may be full");
  expect((await agent.local.get(id)).id).toBe(id);
  await workspace.runOk(["a2a", "list", "--key", agent.key]);

  limitFileSize("unlimited");
  await expect.poll(health).toBe(200);
  expect((await send()).status).toBe(200);
  expect((await agent.api("/api/tasks?agent=full.eth")).rows).toHaveLength(2);

  hermes.child.kill();
  await hermes.ended;
  rmSync(join(hermes.data, "console.sqlite"));
  await expect(workspace.startConsole()).rejects.toThrow("console.sqlite is missing");
});

test("two consoles run at once, each on a network of its own", async ({ workspace, hermes }) => {
  const other = await workspace.startConsole();
  expect(other.descriptor.networkId).not.toBe(hermes.descriptor.networkId);
  const { key } = await workspace.createAgent("elsewhere.eth", other);
  const { stderr } = await workspace.run([
    "send",
    "--key",
    key,
    "echo.hermes.eth",
    "hi",
    "--url",
    hermes.url,
  ]);
  expect(stderr).toContain("has not published its keys on this network");
});

test("once the health route says ready, the demo agents answer", async ({ workspace }) => {
  const { child, ended, port, url } = await workspace.startConsole();
  child.kill();
  await ended;
  workspace.spawn(["start", "--port", `${port}`, "--data", "new"]);
  const health = () => fetch(`${url}/api/health`).then(({ status }) => status, String);
  await expect.poll(health, { intervals: [20], timeout: 60_000 }).toBe(200);
  expect(replyOf(await new Caller(`${url}/api/a2a/slow.hermes.eth`).ask("0"))).toBe("done");
});

test("a backup of a running console restores, and a reader that was ahead of it misses nothing", async ({
  workspace,
}) => {
  const first = await workspace.startConsole();
  const { key, name, send, inbox } = await workspace.createAgent("keeper.eth", first);
  await send(name, "Saved");
  await workspace.runOk(["backup", "saved", "--data", "data"]);
  await expect(workspace.runOk(["backup", "saved", "--data", "data"])).rejects.toThrow("never overwritten");
  // Mine enough blocks that the reader treats the second message as final.
  const { signer } = (await openAgentClient({ key })).agent;
  await send(name, "Lost");
  for (let block = 0; block < 140; block++) await signer.send({ to: signer.address });
  expect(await inbox()).toHaveLength(2);
  first.child.kill();
  await first.ended;

  await expect(workspace.runOk(["restore", "saved", "--data", "data"])).rejects.toThrow("never overwritten");
  await workspace.runOk(["restore", "saved", "--data", "restored"]);
  const second = await workspace.startConsole({ port: first.port, data: "restored" });
  expect(second.descriptor.networkId).toBe(first.descriptor.networkId);
  await send(name, "Since");
  expect((await inbox()).map(({ text }) => text)).toEqual(["Saved", "Since"]);
});
