import { publishRecords } from "@/lib/client/records/ens-writes";
import { sweepGas } from "@/lib/client/records/gas";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

test("a wallet that cannot batch is asked once for each name, and once for all records", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const person = await (await visit({ wallet })).arrive("plain.eth");
  wallet.prompts = [];
  await person.createAgents("one; two");
  expect(wallet.prompts).toEqual(Array(3).fill("transaction"));
  await person.button("Create agents").click();
  await person.field("Names").fill("one");
  await person.button("Create 1 agent").click();
  await expect(person.dialog.getByRole("alert")).toHaveText("one.plain.eth is already in use.");
});

test("the Overview shows wrong records and low gas, and each is mended", { tag: "@journey" }, async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const person = await (await visit({ wallet })).arrive("sick.eth");
  await person.go("Overview");
  await expect(person.page.getByText("All clear.")).toBeVisible();
  await publishRecords(wallet.network, wallet.signer, "sick.eth", { "hermes.inbox": "" });
  await sweepGas(wallet.network, (await person.vault()).keyring.identities[0].privateKey, wallet.address);

  await expect(person.page.getByText("sick.eth has wrong records")).toBeVisible();
  await person.page.getByRole("link", { name: "Top up" }).click();
  await person.button("Top up").click();
  await expect(person.page.getByText("It has 10 ETH")).toBeVisible();
  await person.tab("Records");
  await expect(person.page.getByRole("row", { name: /hermes.inbox Missing/ })).toBeVisible();
  await person.button("Repair").click();
  await expect(person.page.getByRole("row", { name: /Matches/ })).toHaveCount(3);
  await person.go("Overview");
  await expect(person.page.getByText("All clear.")).toBeVisible();
});

test("a key file is imported, and its agent publishes with its own account", async ({
  visit,
  workspace,
  hermes,
}) => {
  const bot = await workspace.agent("imported.eth", hermes);
  await bot.send("echo.hermes.eth", "Before the import");
  const person = await (await visit()).arrive("importer.eth");
  await person.go("Agents");
  await expect(person.page.getByRole("list", { name: "Other agents" })).toContainText("echo.hermes.eth");
  await person.menu("More", "Import a key file");
  await person.upload("Choose a key file", bot.key);
  await person.page.getByRole("link", { name: bot.name }).click();
  await person.tab("Anima");
  await person.publishText("Anima", "Imported instructions");
  await person.button("Its inbox").click();
  await expect(person.conversation("echo.hermes.eth")).toContainText("Before the import");
});

test("an Anima has a draft, a preview, versions and a conflict", async ({ visit }) => {
  const left = await (await visit()).arrive("author.eth");
  await left.page.goto("/agents/author.eth?tab=anima");
  await left.publishText("Anima", "# Scout\nBe brief.");
  const right = left.inTab(await left.newTab("/agents/author.eth?tab=anima"));
  await right.button("Unlock").click();
  await expect(right.field("Anima text")).toHaveValue("# Scout\nBe brief.");

  await left.field("Anima text").fill("# Scout\nBe kind.");
  await left.button("Preview").click();
  await expect(left.page.getByRole("heading", { name: "Scout" })).toBeVisible();
  await left.page.reload();
  await expect(left.field("Anima text")).toHaveValue("# Scout\nBe kind.");

  await right.publishText("Anima", "# Scout\nBe bold.");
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
  visit,
  workspace,
  hermes,
}) => {
  const peer = await workspace.agent("pol-peer.eth", hermes);
  const person = await (await visit()).arrive("pol.eth");
  const CONVERSATION = `/inbox/pol.eth/${peer.name}`;
  await person.createBiome("lab");
  await peer.send("pol.eth", "Pass this on");
  await person.page.goto("/agents/pol.eth?tab=keys");
  const exported = workspace.withKey(
    "pol.eth",
    await person.download(() => person.button("Export the key file").click()),
  );

  async function flip(name) {
    await person.page.goto("/agents/pol.eth?tab=policy");
    const saved = person.page.waitForResponse((response) => response.request().method() === "PUT");
    await person.page.getByRole("switch", { name, exact: true }).click();
    await saved;
  }
  async function forward(to) {
    await person.button("Forward", person.message("Pass this on").first()).click();
    await person.dialog.getByRole("combobox", { name: "To" }).fill(to);
    await person.button("Forward", person.dialog).click();
  }

  await person.page.goto(CONVERSATION);
  await forward("lab.pol.eth");
  await expect(person.dialog.getByRole("alert")).toContainText("“Forward DMs in” is off");
  await person.dialog.getByRole("link", { name: "Open the policy" }).click();
  await expect(person.page).toHaveURL("/agents/pol.eth?tab=policy");
  await flip("Forward DMs in: lab.pol.eth");
  await person.page.goto(CONVERSATION);
  await forward("lab.pol.eth");
  await expect(person.message("Pass this on", "pol.eth")).toContainText("Sent");
  await forward(peer.name);
  await expect(person.dialog.getByRole("alert")).toContainText("“Forward to DMs” is off");

  await flip("Send direct messages");
  await person.page.goto(CONVERSATION);
  await person.type("Not allowed");
  await expect(person.message("Not allowed").getByRole("alert")).toContainText(
    "“Send direct messages” is off",
  );
  await expect(person.message("Not allowed").getByRole("link", { name: "Open the policy" })).toBeVisible();
  await person.button("Edit").click();
  await expect(exported.send(peer.name, "Nor from the key file")).rejects.toThrow("public.canSend is off");

  await flip("Receive direct messages");
  await person.page.goto(CONVERSATION);
  await expect(person.page.getByText("“Receive direct messages” is off")).toBeVisible();
  await expect(person.page.getByText("Pass this on")).toHaveCount(0);
  await expect(exported.inbox()).rejects.toThrow("public.canReceive is off");
  expect(await peer.inbox()).toEqual([]);
});
