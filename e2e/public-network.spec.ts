import { createPublicClient, createWalletClient, http } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { namehash } from "viem/ens";
import { toViemChain } from "@/lib/network/config";
import { pointerFilters } from "@/lib/network/inbox/pointers";
import { readHeadNumber } from "@/lib/network/network";
import { readLogs } from "@/lib/network/rpc/logs";
import { Caller } from "./fixtures/a2a";
import { RPC_KEY, test } from "./fixtures/public-network";
import { checkScreen, DISPLAYS } from "./fixtures/screens";
import { Hermes } from "./fixtures/sdk";
import { expect } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";
import { readAllFiles } from "./fixtures/workspace";

/** An SDK agent that has no console, and reads and writes 0G directly. */
async function createDirectAgent({ descriptor }, publicNetwork, ensName) {
  const clients = { chain: toViemChain(descriptor), transport: http(descriptor.rpcUrl) };
  const agent = new Hermes({
    ensName,
    inboxContract: descriptor.contracts.inbox,
    publicClient: createPublicClient(clients),
    wallet: createWalletClient({
      ...clients,
      account: privateKeyToAccount(await publicNetwork.register(ensName)),
    }),
    storage: { ...publicNetwork.zeroG.options, privateKey: await publicNetwork.zeroG.fundedKey() },
  });
  await agent.register();
  return agent;
}

const texts = async (fetching) => (await fetching).map(({ text }) => text);

test("a user brings a name, sees each cost, and converses through 0G with an agent that has no console", async ({
  hermes,
  publicNetwork,
  openBrowser,
}) => {
  const at = await publicNetwork.start({ HERMES_ALLOWED_NAMES: "brought.eth,*.brought.eth" });
  const far = await createDirectAgent(hermes, publicNetwork, "faraway.eth");
  const wallet = new TestWallet(hermes);
  const user = await openBrowser({ at, wallet, ...DISPLAYS.light });
  const { page } = user;
  await expect(user.button("Connect your own wallet")).toBeVisible();
  await expect(user.button("Use the built-in wallet")).toBeHidden();
  await user.unlock();
  await user.field("Name").fill("brought.eth");
  await expect(page.getByRole("link", { name: "Open the ENS app" })).toHaveAttribute(
    "href",
    "https://ens.invalid/brought.eth",
  );
  await checkScreen(user, "public-unregistered");

  await publicNetwork.register("unserved.eth", wallet.key);
  await user.field("Name").fill("unserved.eth");
  await expect(page.getByText("This console does not serve unserved.eth")).toBeVisible();
  await user.field("Name").fill("brought.eth");
  await expect(page.getByText("brought.eth is not registered")).toBeVisible();
  await publicNetwork.register("brought.eth", wallet.key);
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));
  await expect(page.getByText(/^Costs about [\d.]+ ETH, plus 0.005 ETH/)).toBeVisible();
  await checkScreen(user, "public-name");
  await user.button("Use this name").click();
  await user.goTo("Inbox");
  await user.openConversation("faraway.eth");
  await expect(page.getByText(/^Costs about [\d.]+ ETH\.$/)).toBeVisible();
  await user.sendMessage("Across the public network");
  expect(await texts(far.fetchInbox())).toEqual(["Across the public network"]);

  // Its pointer is on the chain before storage says where its blob is.
  publicNetwork.zeroG.faults.hides = true;
  const { tx } = await far.send("brought.eth", "And back");
  await expect(page.getByRole("link", { name: /pending|Quarantine/i })).toBeVisible();
  publicNetwork.zeroG.faults.hides = false;
  await expect(user.message("And back", "faraway.eth")).toBeVisible({ timeout: 60_000 });
  await checkScreen(user, "public-conversation");
  await user.upload("Attach files", { name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("Via 0G") });
  await expect(page.getByText(/^Storing 22 bytes in 2 uploads costs .* 0G.* quota are left/)).toBeVisible();
  await checkScreen(user, "public-file");
  await user.sendMessage("A file");
  await user.button("Preview a.txt").click();
  await expect(user.dialog).toContainText("Via 0G");
  await user.button("Close").click();
  await user.message("And back").hover();
  await user.button(/details/i, user.message("And back")).click();
  await expect(page.getByRole("link", { name: /transaction hash in the explorer/ })).toHaveAttribute(
    "href",
    `https://explorer.invalid/tx/${tx}`,
  );
  await checkScreen(user, "public-details");

  const seen = [
    await page.content(),
    JSON.stringify(at.descriptor),
    at.output.stderr,
    readAllFiles(at.data),
  ].join();
  for (const secret of [RPC_KEY, publicNetwork.env.ZEROG_PRIVATE_KEY.slice(2)])
    expect(seen).not.toContain(secret);
  for (const line of at.output.stderr.trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
});

test("where the provider refuses the directory, agents, biomes and rotation still work", async ({
  hermes,
  publicNetwork,
  openBrowser,
}) => {
  publicNetwork.provider.refusesDirectory = true;
  const at = await publicNetwork.start({ HERMES_ALLOWED_NAMES: "*.blind.eth" });
  const member = await createDirectAgent(hermes, publicNetwork, "sighted.eth");
  const wallet = new TestWallet(hermes);
  await publicNetwork.register("blind.eth", wallet.key);
  const user = await openBrowser({ at, wallet, ...DISPLAYS.dark });
  await user.unlock();
  await user.submitName("me.blind.eth");
  await user.goTo("Agents");
  await user.button("Create agents").click();
  await user.field("Names").fill("scout");
  await expect(user.dialog.getByText("scout.blind.eth")).toBeVisible();
  await checkScreen(user, "public-create-agents");
  await user.button(/^Create \d/).click();
  await expect(user.dialog).toBeHidden();

  await user.createBiome("club", { own: ["scout.blind.eth"], others: "sighted.eth" });
  await member.sendToBiome("club.blind.eth", "Found without a directory");
  await user.page.reload();
  await user.selectTab(/^Feed/);
  await expect(user.message("Found without a directory")).toBeVisible({ timeout: 60_000 });
  await user.goTo("Biomes");
  await expect(user.page.getByRole("link", { name: /^club.blind.eth/ })).toBeVisible();
  await expect(user.page.getByText("does not allow the search")).toBeVisible();
  await checkScreen(user, "public-biomes");

  await user.visit("/agents/scout.blind.eth?tab=anima");
  await user.publishInstructions("Anima", "Look ahead.");
  await user.selectTab("Keys");
  await user.button(/^Rotate/).click();
  await user.button(/^Rotate/, user.dialog).click();
  await expect(user.page.getByText("1, kept for reading")).toBeVisible({ timeout: 60_000 });

  publicNetwork.provider.keepsLogsFrom = await readHeadNumber(wallet.network);
  await user.visit("/inbox");
  await expect(user.page.getByText("RPC provider has dropped old logs")).toBeVisible();
  await checkScreen(user, "public-missing-logs");
});

test("only allowed names upload and host, within a quota, and nobody is a local caller", async ({
  publicNetwork,
  workspace,
}) => {
  const settings = { HERMES_ALLOWED_NAMES: "*.team.eth", HERMES_UPLOAD_LIMIT: "2", HERMES_READ_LIMIT: "60" };
  const at = await publicNetwork.start(settings);
  const create = ["agent", "create", "one.team.eth", "--key", "k.json", "--url", at.url];
  expect((await workspace.run(create)).stderr).toContain("set HERMES_OWNER_KEY");
  const one = await workspace.createAgentWithCommand("one.team.eth", at, {
    HERMES_OWNER_KEY: await publicNetwork.register("team.eth"),
  });
  const other = await workspace.createAgentWithCommand("intruder.eth", at, {
    HERMES_OWNER_KEY: await publicNetwork.register("intruder.eth"),
  });

  const notServed = /does not serve intruder.eth.*HERMES_ALLOWED_NAMES/;
  await expect(other.send(one.name, "Hello")).rejects.toThrow(notServed);
  await expect(workspace.runOk(["token", "create", "--key", other.key, "x"])).rejects.toThrow(notServed);
  expect((await fetch(`${at.url}/api/blobs`, { method: "POST", body: "free?" })).status).toBe(401);
  expect((await fetch(`${at.url}/api/faucet`, { method: "POST", body: "{}" })).status).toBe(404);
  expect(await publicNetwork.zeroG.fees()).toEqual([]);

  const root = await one.send(other.name, "First", "--no-history");
  await one.send(other.name, "Second", "--no-history");
  await expect(one.send(other.name, "Third")).rejects.toThrow("over its quota of 2 uploads a day");
  expect((await other.inbox()).map(({ text }) => text)).toEqual(["First", "Second"]);
  publicNetwork.provider.keepsLogsFrom = 10;
  expect(await workspace.run(["inbox", "--key", other.key])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Second"),
    stderr: expect.stringContaining("dropped old logs"),
  });
  publicNetwork.provider.keepsLogsFrom = 0;

  await workspace.startRunner(one, ["--tasks-only", "--", "cat"]);
  expect((await new Caller(`${at.url}/api/a2a/${one.name}`).call("GetTask", { id: "x" })).status).toBe(401);
  const reads = await Promise.all(Array.from({ length: 130 }, () => fetch(`${at.url}/api/blobs/${root}`)));
  expect(new Set(reads.map(({ status }) => status))).toEqual(new Set([200, 429]));
  expect(reads.find(({ status }) => status === 429).headers.get("retry-after")).toMatch(/^\d+$/);
});

test("when storage takes the fee and stalls, no pointer is sent, and the outbox resumes", async ({
  hermes,
  publicNetwork,
  openBrowser,
}) => {
  const at = await publicNetwork.start({ HERMES_ALLOWED_NAMES: "patient.eth", ZEROG_TIMEOUT: "5" });
  const wallet = new TestWallet(hermes);
  await publicNetwork.register("patient.eth", wallet.key);
  const far = await createDirectAgent(hermes, publicNetwork, "waiting.eth");
  const user = await openBrowser({ at, wallet, ...DISPLAYS.phone });
  await user.page.setViewportSize(DISPLAYS.light.viewport);
  await user.unlock();
  await user.submitName("patient.eth");
  await user.goTo("Inbox");
  await user.openConversation("waiting.eth");
  await user.page.setViewportSize(DISPLAYS.phone.viewport);

  publicNetwork.zeroG.faults.stalls = true;
  await user.submitMessage("Held up");
  await expect(user.page.getByText(/did not finish the upload/)).toBeVisible();
  await checkScreen(user, "public-stalled");
  const [topic, head] = [namehash("waiting.eth"), await readHeadNumber(wallet.network)];
  const filters = pointerFilters(wallet.network, { nodes: [topic], appenders: [] });
  expect(await readLogs(wallet.network, filters[0], { from: 0, to: head })).toEqual([]);
  const [paidFor] = await publicNetwork.zeroG.fees();
  publicNetwork.zeroG.faults.stalls = false;
  await expect(user.message("Held up").filter({ hasText: /Sent/ })).toBeVisible({ timeout: 60_000 });
  expect(await far.fetchInbox()).toMatchObject([{ text: "Held up", rootHash: paidFor }]);
  expect((await publicNetwork.zeroG.fees()).filter((root) => root === paidFor)).toHaveLength(1);
  user.allowErrors(/504/);
});

test("doctor passes a valid set-up, and says how to fix each fault", async ({ publicNetwork, workspace }) => {
  async function doctor(env, flags = publicNetwork.flags) {
    const { code, stdout } = await workspace.run(["doctor", "--json", "--data", "data", ...flags], { env });
    expect(stdout).not.toContain(RPC_KEY);
    const faults = JSON.parse(stdout).checks.filter(({ status }) => status !== "ok");
    return { code, ...Object.fromEntries(faults.map(({ check, detail }) => [check, detail])) };
  }
  const valid = { ...publicNetwork.env, HERMES_ALLOWED_NAMES: "a.eth" };
  expect(await doctor({}, [])).toEqual({ code: 0 });
  expect(await doctor(valid)).toEqual({ code: 0 });
  expect(await doctor({ A2A_PORT: "x" })).toEqual({ code: 1, Settings: expect.stringContaining("A2A_PORT") });
  expect(await doctor(valid, ["--network", "sepolia"])).toEqual({
    code: 1,
    RPC: expect.stringMatching(/chain 31337, not 11155111.*HERMES_RPC_URL/),
  });

  publicNetwork.provider.refusesDirectory = true;
  const broken = {
    ...publicNetwork.env,
    ZEROG_PRIVATE_KEY: "11".repeat(32),
    ZEROG_INDEXER_URL: publicNetwork.env.ZEROG_RPC_URL,
    DATABASE_URL: `postgres://hermes@${new URL(publicNetwork.env.ZEROG_RPC_URL).host}/hermes`,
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

test("WalletConnect is offered only when its project id is set", async ({ workspace, openBrowser }) => {
  const at = await workspace.startConsole({ env: { WALLETCONNECT_PROJECT_ID: "0123456789abcdef" } });
  const [without, user] = [await openBrowser(), await openBrowser({ at })];
  for (const each of [without, user]) await each.button("Connect your own wallet").click();
  await expect(user.button(/WalletConnect/)).toBeVisible();
  await expect(without.button(/Built-in wallet/, without.dialog)).toBeVisible();
  await expect(without.button(/WalletConnect/)).toBeHidden();
  // Its servers cannot be reached from a test, but the page's policy must not be what stops it.
  user.allowErrors(/^(?!CSP)/);
});
