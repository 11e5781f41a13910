import { join } from "node:path";
import { createPublicClient, createWalletClient, http } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { namehash } from "viem/ens";
import { toViemChain } from "@/lib/network/config";
import { pointerFilters } from "@/lib/network/inbox/pointers";
import { readHeadNumber } from "@/lib/network/network";
import { readLogs } from "@/lib/network/rpc/logs";
import { Caller } from "./fixtures/a2a";
import { contentsOf, PACKAGE } from "./fixtures/console";
import { inspect, LOOKS } from "./fixtures/looks";
import { RPC_KEY, test } from "./fixtures/public";
import { expect } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

const { Hermes } = await import(join(PACKAGE, "dist/sdk.js"));

/** An agent on the SDK that goes to 0G itself, as one on the reference does. */
async function directAgent({ descriptor }, outside, ensName) {
  const clients = { chain: toViemChain(descriptor), transport: http(descriptor.rpcUrl) };
  const agent = new Hermes({
    ensName,
    inboxContract: descriptor.contracts.inbox,
    publicClient: createPublicClient(clients),
    wallet: createWalletClient({ ...clients, account: privateKeyToAccount(await outside.register(ensName)) }),
    storage: { ...outside.zeroG.options, privateKey: await outside.zeroG.fundedKey() },
  });
  await agent.register();
  return agent;
}

const texts = async (fetching) => (await fetching).map(({ text }) => text);

test("a user brings a name, sees each cost, and converses through 0G with an agent that has no console", async ({
  hermes,
  outside,
  visit,
}) => {
  const at = await outside.start({ HERMES_ALLOWED_NAMES: "brought.eth,*.brought.eth" });
  const far = await directAgent(hermes, outside, "faraway.eth");
  const wallet = new TestWallet(hermes);
  const person = await visit({ at, wallet, ...LOOKS.light });
  const { page } = person;
  await expect(person.button("Connect your own wallet")).toBeVisible();
  await expect(person.button("Use the built-in wallet")).toBeHidden();
  await person.unlock();
  await person.field("Name").fill("brought.eth");
  await expect(page.getByRole("link", { name: "Open the ENS app" })).toHaveAttribute(
    "href",
    "https://ens.invalid/brought.eth",
  );
  await inspect(person, "public-unregistered");

  await outside.register("unserved.eth", wallet.key);
  await person.field("Name").fill("unserved.eth");
  await expect(page.getByText("This console does not serve unserved.eth")).toBeVisible();
  await person.field("Name").fill("brought.eth");
  await expect(page.getByText("brought.eth is not registered")).toBeVisible();
  await outside.register("brought.eth", wallet.key);
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));
  await expect(page.getByText(/^Costs about [\d.]+ ETH, plus 0.005 ETH/)).toBeVisible();
  await inspect(person, "public-name");
  await person.button("Use this name").click();
  await person.go("Inbox");
  await person.writeTo("faraway.eth");
  await expect(page.getByText(/^Costs about [\d.]+ ETH\.$/)).toBeVisible();
  await person.say("Across the public network");
  expect(await texts(far.fetchInbox())).toEqual(["Across the public network"]);

  // S3: its pointer is on the chain before storage says where its blob is.
  outside.zeroG.faults.hides = true;
  const { tx } = await far.send("brought.eth", "And back");
  await expect(page.getByRole("link", { name: /pending|Quarantine/i })).toBeVisible();
  outside.zeroG.faults.hides = false;
  await expect(person.message("And back", "faraway.eth")).toBeVisible({ timeout: 60_000 });
  await inspect(person, "public-conversation");
  await person.message("And back").hover();
  await person.button(/details/i, person.message("And back")).click();
  await expect(page.getByRole("link", { name: /transaction hash in the explorer/ })).toHaveAttribute(
    "href",
    `https://explorer.invalid/tx/${tx}`,
  );
  await inspect(person, "public-details");

  const seen = [
    await page.content(),
    JSON.stringify(at.descriptor),
    at.output.stderr,
    contentsOf(at.data),
  ].join();
  for (const secret of [RPC_KEY, outside.env.ZEROG_PRIVATE_KEY.slice(2)]) expect(seen).not.toContain(secret);
  for (const line of at.output.stderr.trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
});

test("where the provider refuses the directory, agents, biomes and rotation still work", async ({
  hermes,
  outside,
  visit,
}) => {
  test.slow();
  outside.provider.refusesDirectory = true;
  const at = await outside.start({ HERMES_ALLOWED_NAMES: "*.blind.eth" });
  const member = await directAgent(hermes, outside, "sighted.eth");
  const wallet = new TestWallet(hermes);
  await outside.register("blind.eth", wallet.key);
  const person = await visit({ at, wallet, ...LOOKS.dark });
  await person.unlock();
  await person.submitName("me.blind.eth");
  await person.go("Agents");
  await person.button("Create agents").click();
  await person.field("Names").fill("scout");
  await expect(person.dialog.getByText("scout.blind.eth")).toBeVisible();
  await inspect(person, "public-create-agents");
  await person.button(/^Create \d/).click();
  await expect(person.dialog).toBeHidden();

  await person.createBiome("club", { own: ["scout.blind.eth"], others: "sighted.eth" });
  await member.sendToBiome("club.blind.eth", "Found without a directory");
  await person.page.reload();
  await person.tab(/^Feed/);
  await expect(person.message("Found without a directory")).toBeVisible({ timeout: 60_000 });
  await person.go("Biomes");
  await expect(person.page.getByRole("link", { name: /^club.blind.eth/ })).toBeVisible();
  await expect(person.page.getByText("does not allow the search")).toBeVisible();
  await inspect(person, "public-biomes");

  await person.page.goto("/agents/scout.blind.eth?tab=anima");
  await person.publishText("Anima", "Look ahead.");
  await person.tab("Keys");
  await person.button(/^Rotate/).click();
  await person.button(/^Rotate/, person.dialog).click();
  await expect(person.page.getByText("1, kept for reading")).toBeVisible({ timeout: 60_000 });

  outside.provider.keepsLogsFrom = await readHeadNumber(wallet.network);
  await person.page.goto("/inbox");
  await expect(person.page.getByText("RPC provider has dropped old logs")).toBeVisible();
  await inspect(person, "public-missing-logs");
});

test("only allowed names upload and host, within a quota, and nobody is a local caller", async ({
  outside,
  workspace,
}) => {
  const settings = { HERMES_ALLOWED_NAMES: "*.team.eth", HERMES_UPLOAD_LIMIT: "2", HERMES_READ_LIMIT: "60" };
  const at = await outside.start(settings);
  const create = ["agent", "create", "one.team.eth", "--key", "k.json", "--url", at.url];
  expect((await workspace.run(create)).stderr).toContain("set HERMES_OWNER_KEY");
  const one = await workspace.agent("one.team.eth", at, {
    HERMES_OWNER_KEY: await outside.register("team.eth"),
  });
  const other = await workspace.agent("intruder.eth", at, {
    HERMES_OWNER_KEY: await outside.register("intruder.eth"),
  });

  const notServed = /does not serve intruder.eth.*HERMES_ALLOWED_NAMES/;
  await expect(other.send(one.name, "Hello")).rejects.toThrow(notServed);
  await expect(workspace.ok(["token", "create", "--key", other.key, "x"])).rejects.toThrow(notServed);
  expect((await fetch(`${at.url}/api/blobs`, { method: "POST", body: "free?" })).status).toBe(401);
  expect((await fetch(`${at.url}/api/faucet`, { method: "POST", body: "{}" })).status).toBe(404);
  expect(await outside.zeroG.fees()).toEqual([]);

  const root = await one.send(other.name, "First", "--no-history");
  await one.send(other.name, "Second", "--no-history");
  await expect(one.send(other.name, "Third")).rejects.toThrow("over its quota of 2 uploads a day");
  expect((await other.inbox()).map(({ text }) => text)).toEqual(["First", "Second"]);
  outside.provider.keepsLogsFrom = 10;
  expect(await workspace.run(["inbox", "--key", other.key])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Second"),
    stderr: expect.stringContaining("dropped old logs"),
  });
  outside.provider.keepsLogsFrom = 0;

  await workspace.startRunner(one, ["--tasks-only", "--", "cat"]);
  expect((await new Caller(`${at.url}/api/a2a/${one.name}`).call("GetTask", { id: "x" })).status).toBe(401);
  const reads = await Promise.all(Array.from({ length: 130 }, () => fetch(`${at.url}/api/blobs/${root}`)));
  expect(new Set(reads.map(({ status }) => status))).toEqual(new Set([200, 429]));
  expect(reads.find(({ status }) => status === 429).headers.get("retry-after")).toMatch(/^\d+$/);
});

test("S2: when storage takes the fee and stalls, no pointer is sent, and the outbox resumes", async ({
  hermes,
  outside,
  visit,
}) => {
  const at = await outside.start({ HERMES_ALLOWED_NAMES: "patient.eth", ZEROG_TIMEOUT: "5" });
  const wallet = new TestWallet(hermes);
  await outside.register("patient.eth", wallet.key);
  const far = await directAgent(hermes, outside, "waiting.eth");
  const person = await visit({ at, wallet, ...LOOKS.phone });
  await person.page.setViewportSize(LOOKS.light.viewport);
  await person.unlock();
  await person.submitName("patient.eth");
  await person.go("Inbox");
  await person.writeTo("waiting.eth");
  await person.page.setViewportSize(LOOKS.phone.viewport);

  outside.zeroG.faults.stalls = true;
  await person.type("Held up");
  await expect(person.page.getByText(/did not finish the upload/)).toBeVisible();
  await inspect(person, "public-stalled");
  const [topic, head] = [namehash("waiting.eth"), await readHeadNumber(wallet.network)];
  const filters = pointerFilters(wallet.network, { nodes: [topic], appenders: [] });
  expect(await readLogs(wallet.network, filters[0], { from: 0, to: head })).toEqual([]);
  const [paidFor] = await outside.zeroG.fees();
  outside.zeroG.faults.stalls = false;
  await expect(person.message("Held up").filter({ hasText: /Sent/ })).toBeVisible({ timeout: 60_000 });
  expect(await far.fetchInbox()).toMatchObject([{ text: "Held up", rootHash: paidFor }]);
  expect((await outside.zeroG.fees()).filter((root) => root === paidFor)).toHaveLength(1);
  person.problems = person.problems.filter((problem) => !problem.includes("504"));
});

test("doctor passes a sound set-up, and says how to repair each fault", async ({ outside, workspace }) => {
  async function doctor(env, flags = outside.flags) {
    const { code, stdout } = await workspace.run(["doctor", "--json", "--data", "data", ...flags], { env });
    expect(stdout).not.toContain(RPC_KEY);
    const faults = JSON.parse(stdout).checks.filter(({ status }) => status !== "ok");
    return { code, ...Object.fromEntries(faults.map(({ check, detail }) => [check, detail])) };
  }
  const sound = { ...outside.env, HERMES_ALLOWED_NAMES: "a.eth" };
  expect(await doctor({}, [])).toEqual({ code: 0 });
  expect(await doctor(sound)).toEqual({ code: 0 });
  expect(await doctor({ A2A_PORT: "x" })).toEqual({ code: 1, Settings: expect.stringContaining("A2A_PORT") });
  expect(await doctor(sound, ["--network", "sepolia"])).toEqual({
    code: 1,
    RPC: expect.stringMatching(/chain 31337, not 11155111.*HERMES_RPC_URL/),
  });

  outside.provider.refusesDirectory = true;
  const broken = {
    ...outside.env,
    ZEROG_PRIVATE_KEY: "11".repeat(32),
    ZEROG_INDEXER_URL: outside.env.ZEROG_RPC_URL,
    DATABASE_URL: `postgres://hermes@${new URL(outside.env.ZEROG_RPC_URL).host}/hermes`,
  };
  expect(await doctor(broken)).toEqual({
    code: 1,
    "Log queries": expect.stringContaining("refuses the directory"),
    "Allowed names": expect.stringContaining("Set HERMES_ALLOWED_NAMES"),
    Storage: expect.stringContaining("ZEROG_INDEXER_URL"),
    "Storage funds": expect.stringContaining("Send it more"),
    Database: expect.stringContaining("DATABASE_URL"),
  });
});

test("WalletConnect is offered only when its project id is set", async ({ workspace, visit }) => {
  const at = await workspace.startConsole({ env: { WALLETCONNECT_PROJECT_ID: "0123456789abcdef" } });
  const [without, person] = [await visit(), await visit({ at })];
  for (const each of [without, person]) await each.button("Connect your own wallet").click();
  await expect(person.button(/WalletConnect/)).toBeVisible();
  await expect(without.button(/Built-in wallet/, without.dialog)).toBeVisible();
  await expect(without.button(/WalletConnect/)).toBeHidden();
  // Its servers cannot be reached from a test, but the page's policy must not be what stops it.
  person.problems = person.problems.filter((problem) => problem.startsWith("CSP"));
});
