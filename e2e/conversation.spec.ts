import { base64 } from "@scure/base";
import { bytesToHex, hexToBytes } from "viem";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { toUtf8 } from "@/lib/protocol/text";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";
import { readAllFiles } from "./fixtures/workspace";

const ECHO = "echo.hermes.eth";

test("a new user takes a name and hears back from the echo agent", { tag: "@journey" }, async ({
  openBrowser,
}) => {
  const ada = await (await openBrowser()).onboard("Ada");
  await expect(ada.page).toHaveURL(`/inbox/ada.eth/${ECHO}`);
  await expect(ada.page.getByText("Scripted", { exact: true })).toBeVisible();
  await ada.composer.fill("Is anyone there?");
  await ada.composer.press("Enter");
  await expect(ada.message("Is anyone there?", ECHO)).toBeVisible();
  await expect(ada.messages).toHaveCount(2);
});

/** Each way in which a secret's bytes might be written. */
function encodingsOf(bytes) {
  return [
    bytesToHex(bytes).slice(2),
    base64.encode(bytes).replace(/=+$/, ""),
    Buffer.from(bytes).toString("latin1"),
  ];
}

test("two people converse, and no plaintext or key leaves either browser", { tag: "@journey" }, async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const alice = await (await openBrowser()).onboard("alice.eth");
  const bob = await (await openBrowser({ wallet })).onboard("bob.eth");
  expect(wallet.prompts.map((prompt) => prompt.split(":")[0])).toEqual([
    "Hermes Console",
    "Hermes Console",
    "transaction",
    "transaction",
  ]);
  const texts = [
    "The vault code is tangerine-481",
    "Noted, and mine is walrus-907",
    "An unsent draft, pelican-112",
  ];

  await alice.openConversation("bob.eth");
  await alice.sendMessage(texts[0]);
  await expect(bob.conversation("alice.eth")).toContainText("1 unread");
  await expect(bob.page.getByRole("link", { name: "Inbox 1 unread" })).toBeVisible();
  await bob.conversation("alice.eth").click();
  await expect(bob.message(texts[0], "alice.eth")).toBeVisible();
  await expect(bob.page.getByText("unread")).toHaveCount(0);
  await bob.sendMessage(texts[1]);
  await expect(alice.message(texts[1], "bob.eth")).toBeVisible();
  expect(wallet.prompts).toHaveLength(4);
  await alice.composer.fill(texts[2]);

  const keyrings = [(await alice.vault()).keyring, (await bob.vault()).keyring];
  const builtInKey = await alice.page.evaluate(() => localStorage.getItem("hermes.built-in-wallet"));
  const hexSecrets = [
    builtInKey,
    wallet.key,
    wallet.signatures[0],
    ...keyrings.flatMap(({ seed, identities }) => [seed, identities[0].privateKey]),
  ];
  const plaintexts = texts.flatMap((text) => encodingsOf(toUtf8(text)));
  const secrets = [
    ...plaintexts,
    ...hexSecrets.flatMap((secret) => encodingsOf(hexToBytes(secret))),
    ...keyrings.flatMap(({ identities }) => encodingsOf(base64.decode(identities[0].keys.secretKey))),
  ];
  const requests = [...alice.requests, ...bob.requests].map(
    (request) =>
      `${request.url()} ${JSON.stringify(request.headers())} ${request.postDataBuffer()?.toString("latin1")}`,
  );
  const places = {
    requests: requests.join("\n"),
    "the data folder": readAllFiles(hermes.data),
    "the log": hermes.output.stdout + hermes.output.stderr,
  };
  // The search does look at the uploads, at the worker's requests and at the stored envelopes.
  expect(places.requests).toMatch(/ephemeralPubKey/);
  expect(places.requests).toMatch(/eth_getLogs.*\n(.*\n)*.*blobs\/batch/);
  expect(places["the data folder"]).toMatch(/ephemeralPubKey/);
  for (const [place, content] of Object.entries(places)) {
    expect(
      secrets.filter((secret) => content.includes(secret)),
      place,
    ).toEqual([]);
  }
  const stored = (await alice.dumpStorage()) + (await bob.dumpStorage());
  expect(stored).toMatch(/ephemeralPubKey/);
  expect(plaintexts.filter((text) => stored.includes(text))).toEqual([]);
});

test("the command and the browser write to each other, live", async ({ openBrowser, workspace, hermes }) => {
  const bot = await workspace.createAgent("cli-bot.eth", hermes);
  const cleo = await (await openBrowser()).onboard("cleo.eth");
  const root = await bot.send("cleo.eth", "Build 42 is green", "--thread", "ci");
  await cleo.conversation(bot.name).click();
  await cleo.button("Reply", cleo.message("Build 42 is green")).click();
  await cleo.sendMessage("Ship it");
  expect(await bot.inbox()).toEqual([
    {
      from: "cleo.eth",
      to: bot.name,
      text: "Ship it",
      thread: "ci",
      replyTo: root,
      ts: expect.any(Number),
      rootHash: expect.any(String),
    },
  ]);
});

test("threads, replies, drafts and details are restored after a reload", async ({ openBrowser }) => {
  const dana = await (await openBrowser()).onboard("dana.eth");
  await dana.sendMessage("Outside any thread");
  await dana.button("New thread").click();
  await dana.field("Tag").fill(" #plan/α ");
  await dana.button("Start the thread").click();
  await dana.sendMessage("Inside the thread");
  const answer = dana.message("Inside the thread", ECHO);
  await expect(answer.getByRole("button", { name: /In reply to dana.eth Inside the thread/ })).toBeVisible();
  await expect(dana.messages).toHaveCount(2);
  await dana.composer.fill("Half a thought");
  await dana.button("Details", answer).click();

  await dana.page.reload();
  await expect(dana.dialog.getByRole("list", { name: "Checks" }).getByLabel("Passed")).toHaveCount(5);
  await expect(dana.dialog).toContainText(`Signed by ${ECHO}`);
  await dana.dialog.getByText("Envelope").click();
  await expect(dana.dialog).toContainText('thread: "plan/α"');
  await dana.button("Close").click();
  await expect(dana.composer).toHaveValue("Half a thought");
  await expect(dana.messages).toHaveCount(2);
  await dana.button("All messages").click();
  await expect(dana.messages).toHaveCount(4);
});

test("a contact's Markdown and JSON are shown safely, and its HTML as text", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const peer = await workspace.createAgent("noisy.eth", hermes);
  const eve = await (await openBrowser()).onboard("eve.eth");
  await peer.send(
    "eve.eth",
    "**Bold** <img src=x onerror=alert(1)> ![cat](http://127.0.0.1:9/cat.png) [go](javascript:alert(1))",
  );
  await peer.send(
    "eve.eth",
    JSON.stringify({ kind: "final-response", markdown: "Yes.", tally: { agree: 2 } }),
  );
  await peer.send("eve.eth", `${">".repeat(9000)} deep`);
  await eve.conversation(peer.name).click();

  const markdown = eve.messages.first();
  await expect(markdown.getByRole("strong")).toHaveText("Bold");
  await expect(markdown).toContainText("<img src=x onerror=alert(1)>");
  await expect(markdown.getByRole("link")).toHaveText(["Image: cat"]);
  await expect(markdown.locator("img")).toHaveCount(0);
  const json = eve.message("Yes.");
  await expect(json).toContainText("Answer");
  await json.getByText("data {3}").click();
  await json.getByText("tally {1}").click();
  await expect(json).toContainText("agree: 2");
  await expect(eve.message("deep")).toBeVisible();
});

test("refused and pending items are shown apart, and do not block other messages", async ({
  openBrowser,
  hermes,
}) => {
  const fay = await (await openBrowser()).onboard("fay.eth");
  const { network, signer } = new TestWallet(hermes);
  await network.faucet(signer.address);
  for (const root of [await network.blobs.upload(toUtf8("Pay me")), `0x${"12".repeat(32)}`]) {
    await signer.send(buildAppendCall(network, "fay.eth", root));
  }
  await fay.sendMessage("Still works");
  await fay.page.getByRole("link", { name: "Quarantine 1 refused, 1 pending" }).click();
  await expect(fay.page.getByRole("list", { name: "Quarantined items" }).getByRole("listitem")).toContainText(
    ["Storage does not have it yet.", "It is not JSON."],
  );
  await expect(fay.page.getByText("Pay me")).toHaveCount(0);
});

test("a paste over the limit is refused, and the draft stays", async ({ openBrowser }) => {
  const hal = await (await openBrowser({ permissions: ["clipboard-write"] })).onboard("hal.eth");
  await hal.composer.fill("Here it is: ");
  await hal.page.evaluate(() => navigator.clipboard.writeText("é".repeat(524_289)));
  await hal.composer.press("ControlOrMeta+V");
  await expect(hal.page.getByRole("main").getByRole("alert")).toContainText("limit of 1 MiB");
  await expect(hal.composer).toHaveValue("Here it is: ");
});

test("on a phone the list and the conversation are two steps, and the sidebar a drawer", async ({
  openBrowser,
}) => {
  const ivy = await (
    await openBrowser({ viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true })
  ).onboard("ivy.eth");
  await ivy.sendMessage("From a phone");
  await expect(ivy.conversation(ECHO)).toBeHidden();
  await ivy.page.getByRole("link", { name: "Back to the conversations" }).click();
  await expect(ivy.conversation(ECHO)).toBeVisible();
  await ivy.button("Open the menu").click();
  await ivy.walletMenu("Lock");
  await expect(ivy.button("Unlock")).toBeVisible();
});
