import { publishRecords } from "@/lib/client/records/ens-writes";
import { sweepGas } from "@/lib/client/records/gas";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

test("a wallet that cannot batch is asked once for each name, and once for all records", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const user = await (await openBrowser({ wallet })).onboard("plain.eth");
  wallet.prompts = [];
  await user.createAgents("one; two");
  expect(wallet.prompts).toEqual(Array(3).fill("transaction"));
  await user.button("Create agents").click();
  await user.field("Names").fill("one");
  await user.button("Create 1 agent").click();
  await expect(user.dialog.getByRole("alert")).toHaveText("one.plain.eth is already in use.");
});

test("the Overview shows wrong records and low gas, and each is repaired", { tag: "@journey" }, async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const user = await (await openBrowser({ wallet })).onboard("sick.eth");
  await user.goTo("Overview");
  await expect(user.page.getByText("All clear.")).toBeVisible();
  await publishRecords(wallet.network, wallet.signer, "sick.eth", { "hermes.inbox": "" });
  await sweepGas(wallet.network, (await user.vault()).keyring.identities[0].privateKey, wallet.address);

  await expect(user.page.getByText("sick.eth has wrong records")).toBeVisible();
  await user.page.getByRole("link", { name: "Top up" }).click();
  await user.button("Top up").click();
  await expect(user.page.getByText("It has 10 ETH")).toBeVisible();
  await user.selectTab("Records");
  await expect(user.page.getByRole("row", { name: /hermes.inbox Missing/ })).toBeVisible();
  await user.button("Repair").click();
  await expect(user.page.getByRole("row", { name: /Matches/ })).toHaveCount(3);
  await user.goTo("Overview");
  await expect(user.page.getByText("All clear.")).toBeVisible();
});

test("a key file is imported, and its agent publishes with its own account", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const bot = await workspace.createAgent("imported.eth", hermes);
  await bot.send("echo.hermes.eth", "Before the import");
  const user = await (await openBrowser()).onboard("importer.eth");
  await user.goTo("Agents");
  await expect(user.page.getByRole("list", { name: "Other agents" })).toContainText("echo.hermes.eth");
  await user.chooseFromMenu("More", "Import a key file");
  await user.upload("Choose a key file", bot.key);
  await user.page.getByRole("link", { name: bot.name }).click();
  await user.selectTab("Anima");
  await user.publishInstructions("Anima", "Imported instructions");
  await user.button("Its inbox").click();
  await expect(user.conversation("echo.hermes.eth")).toContainText("Before the import");
});

test("an Anima has a draft, a preview, versions and a conflict", async ({ openBrowser }) => {
  const left = await (await openBrowser()).onboard("author.eth");
  await left.visit("/agents/author.eth?tab=anima");
  await left.publishInstructions("Anima", "# Scout\nBe brief.");
  const right = left.inTab(await left.newTab("/agents/author.eth?tab=anima"));
  await right.button("Unlock").click();
  await expect(right.field("Anima text")).toHaveValue("# Scout\nBe brief.");

  await left.field("Anima text").fill("# Scout\nBe kind.");
  await left.button("Preview").click();
  await expect(left.page.getByRole("heading", { name: "Scout" })).toBeVisible();
  await left.page.reload();
  await expect(left.field("Anima text")).toHaveValue("# Scout\nBe kind.");

  await right.publishInstructions("Anima", "# Scout\nBe bold.");
  await expect(left.page.getByText("The Anima changed while you were editing.")).toBeVisible();
  await expect(left.page.getByRole("insertion")).toHaveText("+ Be bold.");
  await left.button("Publish mine over it").click();
  const versions = left.page.getByRole("list", { name: "Versions" }).getByRole("listitem");
  await expect(versions).toHaveCount(3);

  await left.button("Changes", versions.nth(1)).click();
  await expect(left.dialog.getByRole("deletion")).toHaveText("− Be brief.");
  await left.button("Close").click();
  await left.button("Restore", versions.last()).click();
  await left.button("Publish").click();
  await expect(right.field("Anima text")).toHaveValue("# Scout\nBe brief.");
});

test("the policy is enforced on forward, send and receive, and follows the agent", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const peer = await workspace.createAgent("pol-peer.eth", hermes);
  const user = await (await openBrowser()).onboard("pol.eth");
  const CONVERSATION = `/inbox/pol.eth/${peer.name}`;
  await user.createBiome("lab");
  await peer.send("pol.eth", "Pass this on");
  await user.visit("/agents/pol.eth?tab=keys");
  const exported = workspace.agentFromKeyFile(
    "pol.eth",
    await user.download(() => user.button("Export the key file").click()),
  );

  async function toggleSwitch(name) {
    await user.visit("/agents/pol.eth?tab=policy");
    const saved = user.page.waitForResponse((response) => response.request().method() === "PUT");
    await user.page.getByRole("switch", { name, exact: true }).click();
    await saved;
  }
  async function forward(to) {
    await user.button("Forward", user.message("Pass this on").first()).click();
    await user.dialog.getByRole("combobox", { name: "To" }).fill(to);
    await user.button("Forward", user.dialog).click();
  }

  await user.visit(CONVERSATION);
  await forward("lab.pol.eth");
  await expect(user.dialog.getByRole("alert")).toContainText("“Forward DMs in” is off");
  await user.dialog.getByRole("link", { name: "Open the policy" }).click();
  await expect(user.page).toHaveURL("/agents/pol.eth?tab=policy");
  await toggleSwitch("Forward DMs in: lab.pol.eth");
  await user.visit(CONVERSATION);
  await forward("lab.pol.eth");
  await expect(user.message("Pass this on", "pol.eth")).toContainText("Sent");
  await forward(peer.name);
  await expect(user.dialog.getByRole("alert")).toContainText("“Forward to DMs” is off");

  await toggleSwitch("Send direct messages");
  await user.visit(CONVERSATION);
  await user.submitMessage("Not allowed");
  await expect(user.message("Not allowed").getByRole("alert")).toContainText("“Send direct messages” is off");
  await expect(user.message("Not allowed").getByRole("link", { name: "Open the policy" })).toBeVisible();
  await user.button("Edit").click();
  await expect(exported.send(peer.name, "Nor from the key file")).rejects.toThrow("public.canSend is off");

  await toggleSwitch("Receive direct messages");
  await user.visit(CONVERSATION);
  await expect(user.page.getByText("“Receive direct messages” is off")).toBeVisible();
  await expect(user.page.getByText("Pass this on")).toHaveCount(0);
  await expect(exported.inbox()).rejects.toThrow("public.canReceive is off");
  expect(await peer.inbox()).toEqual([]);
});
