import { once } from "node:events";
import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { createPublicClient, createWalletClient, http, zeroHash } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { parseSignedManifest } from "@/lib/protocol/manifest";
import { Hermes, PolicyDeniedError } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { PACKAGE, ROOT } from "./fixtures/workspace";

/** Lets programs in the workspace import the package by its name. */
function linkPackages(workspace) {
  for (const [name, target] of [
    ["hermes-console", PACKAGE],
    ["viem", join(ROOT, "node_modules/viem")],
  ]) {
    const link = workspace.path(`node_modules/${name}`);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
}

function configFor({ url, descriptor }, ensName, more = {}) {
  const transport = http(descriptor.rpcUrl);
  return {
    ensName,
    inboxContract: descriptor.contracts.inbox,
    publicClient: createPublicClient({ transport }),
    wallet: createWalletClient({ account: privateKeyToAccount(generatePrivateKey()), transport }),
    storage: { url },
    ...more,
  };
}

async function registered(config) {
  const agent = new Hermes(config);
  await agent.register();
  return agent;
}

const readmeExample = () =>
  /```js\n(import \{ Hermes \}.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"))[1];

test("the README's program runs in Node as it is written", async ({ workspace, hermes }) => {
  linkPackages(workspace);
  writeFileSync(workspace.path("example.mjs"), readmeExample());
  const output = await workspace.runOk([], { script: "example.mjs", env: { CONSOLE_URL: hermes.url } });
  expect(output).toBe("echo.hermes.eth: You said:\n\nHello from the SDK");
});

test("the README's program runs in a browser, on another origin", { tag: "@journey" }, async ({
  workspace,
  hermes,
  page,
}) => {
  linkPackages(workspace);
  const { outputFiles } = await build({
    stdin: { contents: readmeExample(), resolveDir: workspace.folder },
    define: { "process.env.CONSOLE_URL": JSON.stringify(hermes.url) },
    ...{ bundle: true, format: "esm", platform: "browser", write: false },
  });
  const site = createServer((request, response) => {
    const isScript = request.url === "/app.js";
    response.setHeader("content-type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
    response.end(isScript ? outputFiles[0].text : '<script type="module" src="/app.js"></script>');
  }).listen(0, "127.0.0.1");
  await once(site, "listening");
  const printed = page.waitForEvent("console", (message) => message.type() === "log");
  await page.goto(`http://127.0.0.1:${site.address().port}`);
  expect((await printed).text()).toContain("Hello from the SDK");
  site.close();
});

test("chained messages name the previous link, which lists the previous message", async ({
  workspace,
  hermes,
}) => {
  const keystorePath = workspace.path("keys/bea.json");
  const config = configFor(hermes, "sdk-ann.eth", { keystorePath: workspace.path("ann.json") });
  const [ann, bea] = [
    await registered(config),
    await registered(configFor(hermes, "sdk-bea.eth", { keystorePath })),
  ];
  const chained = { chainHistory: true, thread: "deal" };
  const first = await ann.send("SDK-Bea.eth", "offer 1", chained);
  const second = await new Hermes(config).send("sdk-bea.eth", "offer 2", chained);
  await ann.send("sdk-bea.eth", "unlinked", { ...chained, history: null });
  await ann.send("sdk-bea.eth", "a reply", first.rootHash);

  const inbox = await bea.fetchInbox();
  expect(inbox.map(({ text, history, replyTo }) => [text, history, replyTo])).toEqual([
    ["offer 1", undefined, zeroHash],
    ["offer 2", first.historyRoot, zeroHash],
    ["unlinked", undefined, zeroHash],
    ["a reply", undefined, first.rootHash],
  ]);
  expect(await bea.fetchInbox()).toEqual([]);
  expect(await (await Hermes.open(keystorePath)).fetchInbox(inbox[3].blockNumber)).toEqual([inbox[3]]);

  const { x25519, inboundPeers } = JSON.parse(readFileSync(keystorePath, "utf8"));
  const link = await parseSignedManifest(await bea.blobStorage.downloadBlob(second.historyRoot), {
    keys: [x25519],
  });
  expect(link.document).toMatchObject({
    prev: first.historyRoot,
    entries: [{ rootHash: second.rootHash, body: "offer 2" }],
  });
  expect(inboundPeers).toEqual(["sdk-ann.eth"]);
  expect(statSync(keystorePath).mode & 0o777).toBe(0o600);
});

test("the policy is enforced, and each refusal names its switch", async ({ hermes }) => {
  const drops = [];
  const shy = await registered(
    configFor(hermes, "sdk-shy.eth", { onPolicyDrop: (drop) => drops.push(drop) }),
  );
  const bold = await registered(configFor(hermes, "sdk-bold.eth"));
  shy.updatePolicy({ public: { canStartConversations: false } });
  const refused = shy.send("sdk-bold.eth", "First");
  await expect(refused).rejects.toBeInstanceOf(PolicyDeniedError);
  await expect(refused).rejects.toMatchObject({ reason: "public.canStartConversations" });
  await bold.send("sdk-shy.eth", "Hello");
  await shy.send("sdk-bold.eth", "An answer is allowed");
  shy.updatePolicy({ public: { canReceive: false } });
  expect(await shy.fetchInbox()).toEqual([]);
  expect(drops).toMatchObject([{ err: { reason: "public.canReceive" }, channel: { kind: "public" } }]);
});

test("with no key file, register finds a rotated key again and reads everything", async ({ hermes }) => {
  const config = configFor(hermes, "sdk-rot.eth");
  const [agent, peer] = [await registered(config), await registered(configFor(hermes, "sdk-peer.eth"))];
  await peer.send("sdk-rot.eth", "before");
  await agent.rotateKeys();
  await peer.send("sdk-rot.eth", "after");
  const head = await config.publicClient.getBlockNumber({ cacheTime: 0 });
  expect((await (await registered(config)).fetchInbox()).map(({ text }) => text)).toEqual([
    "before",
    "after",
  ]);
  expect(await config.publicClient.getBlockNumber({ cacheTime: 0 })).toBe(head);
  await expect(registered(configFor(hermes, "sdk-rot.eth"))).rejects.toThrow("sdk-rot.eth is taken");
});

test("a key file opens from its path or its JSON", async ({ workspace, hermes }) => {
  const { key, name } = await workspace.createAgent("sdk-file.eth", hermes);
  await (await Hermes.open(key)).send(name, "note");
  const fromJson = await Hermes.open(JSON.parse(readFileSync(key, "utf8")));
  expect(await fromJson.fetchInbox()).toMatchObject([{ from: name, text: "note" }]);
});

test("the SDK runs a biome: members, Animus, bridging and rotation", async ({ hermes }) => {
  const lead = await registered(configFor(hermes, "sdk-lead.eth"));
  const [scout, writer] = await Promise.all(
    (await lead.createAgents(["Scout", "writer"])).map((file) => Hermes.open(file)),
  );
  const { name } = await lead.createBiome("lab", {
    goal: "Study",
    rules: { quorum: 2 },
    members: ["scout.sdk-lead.eth"],
  });
  await lead.setAnimus(name, "Be rigorous");
  await lead.setAnima("I lead");
  const first = await scout.sendToBiome(name, "first", { thread: "t" });
  await scout.sendToBiome(name, "second", { thread: "t" });
  expect(await scout.listBiomes()).toEqual([name]);
  await expect(writer.fetchBiomeInbox(name)).rejects.toThrow("is not a member");
  await expect(writer.getAnimus(name)).rejects.toThrow("signed by sdk-lead.eth");
  await expect(scout.setAnima("Leaked")).rejects.toThrow("does not let this wallet write");
  await expect(lead.setAnima("Mine", { basedOn: "An older text" })).rejects.toThrow(
    "changed while you were editing",
  );

  const oldKey = await lead.getBiomeKey(name);
  await lead.updateBiome(name, { add: ["writer.sdk-lead.eth"], remove: ["scout.sdk-lead.eth"] });
  await lead.rotateKeys();
  expect(await lead.getBiome(name)).toMatchObject({
    version: 3,
    members: ["sdk-lead.eth", "writer.sdk-lead.eth"],
    staleMembers: [],
  });
  expect(await writer.getBiomeKey(name)).not.toEqual(oldKey);
  expect([await lead.getAnima(), await writer.getAnimus(name)]).toEqual(["I lead", "Be rigorous"]);

  const forward = { from: { kind: "public" }, to: { kind: "biome", name }, message: "third" };
  await expect(writer.bridge(forward)).rejects.toMatchObject({ reason: "bridge.canForwardFromPublic" });
  writer.updatePolicy({ biomes: { [name]: { canForwardFromPublic: true } } });
  expect(await writer.bridge(forward)).toMatchObject({ kind: "biome" });
  expect(await lead.fetchBiomeInbox(name)).toMatchObject([
    { origin: "biome", biomeName: name, text: "first", thread: "t", biomeVersion: 1 },
    { text: "second", history: first.historyRoot },
    { text: "third", from: "writer.sdk-lead.eth", biomeVersion: 3 },
  ]);
  expect((await scout.fetchBiomeInbox(name)).map(({ text }) => text)).toEqual(["first", "second"]);
});

test("a client on another chain is rejected before it reads anything", async ({ workspace, hermes }) => {
  const { publicClient } = configFor(await workspace.startConsole(), "lost.eth");
  await expect(registered(configFor(hermes, "lost.eth", { publicClient }))).rejects.toThrow(
    "not on the network",
  );
});
