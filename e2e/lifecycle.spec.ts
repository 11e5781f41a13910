import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { openAgent } from "@/lib/cli/open-agent";
import { Caller, replyOf } from "./fixtures/a2a";
import { PACKAGE } from "./fixtures/console";
import { expect, test } from "./fixtures/test";

const { Hermes } = await import(join(PACKAGE, "dist/sdk.js"));

/** The processes that have not ended. A zombie has: it only waits for its parent to notice. */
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

test("after kill -9 under load, a restart has all that was acknowledged", async ({ workspace, visit }) => {
  const first = await workspace.startConsole();
  const { key, name, inbox } = await workspace.agent("survivor.eth", first);
  const person = await (await visit({ at: first })).arrive("watcher.eth");
  await person.say("Before the crash");
  await expect(person.messages).toHaveCount(2);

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
  await expect(person.page.getByText("Offline", { exact: true })).toBeVisible();

  const second = await workspace.startConsole({ port: first.port });
  expect(second.descriptor).toEqual(first.descriptor);
  expect((await inbox()).map(({ rootHash }) => rootHash)).toEqual(expect.arrayContaining(acknowledged));
  await expect(person.page.getByText("Live", { exact: true })).toBeVisible();
  await person.say("After the crash");
  await expect(person.message("After the crash", "echo.hermes.eth")).toBeVisible();
  await expect(person.messages).toHaveCount(4);
  person.problems = person.problems.filter((problem) => !problem.startsWith("Failed to load resource"));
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

test("two consoles run at once, each on a network of its own", async ({ workspace, hermes }) => {
  const other = await workspace.startConsole();
  expect(other.descriptor.networkId).not.toBe(hermes.descriptor.networkId);
  const { key } = await workspace.agent("elsewhere.eth", other);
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
  const { key, name, send, inbox } = await workspace.agent("keeper.eth", first);
  await send(name, "Saved");
  await workspace.ok(["backup", "saved", "--data", "data"]);
  await expect(workspace.ok(["backup", "saved", "--data", "data"])).rejects.toThrow("never overwritten");
  // Enough blocks that the reader takes these for final.
  const { signer } = (await openAgent({ key })).agent;
  await send(name, "Lost");
  for (let block = 0; block < 140; block++) await signer.send({ to: signer.address });
  expect(await inbox()).toHaveLength(2);
  first.child.kill();
  await first.ended;

  await expect(workspace.ok(["restore", "saved", "--data", "data"])).rejects.toThrow("never overwritten");
  await workspace.ok(["restore", "saved", "--data", "restored"]);
  const second = await workspace.startConsole({ port: first.port, data: "restored" });
  expect(second.descriptor.networkId).toBe(first.descriptor.networkId);
  await send(name, "Since");
  expect((await inbox()).map(({ text }) => text)).toEqual(["Saved", "Since"]);
});
