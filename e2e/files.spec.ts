import { randomBytes } from "node:crypto";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { unzipSync } from "fflate";
import { drawChart, RETURN_FILES, transferFile } from "./fixtures/files";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";
import { isUpload, readAllFiles } from "./fixtures/workspace";

const CSV = "region;units\nTasmania;41\n=1+1;7\n";

const card = (within, name) => within.getByRole("figure", { name, exact: true });
const download = async (user, within, name) =>
  readFileSync(await user.download(() => user.button(`Download ${name}`, within).click()));

test("a picture, a PDF and a table go to an agent and a team, and come back on any device", {
  tag: "@journey",
}, async ({ workspace, hermes, openBrowser }) => {
  const [owner, biome] = ["archive.eth", "stacks.archive.eth"];
  const wallet = new TestWallet(hermes);
  const user = await (await openBrowser({ wallet })).onboard(owner);
  const [clerk, lead, former] = await Promise.all(
    ["filing.eth", "curator.eth", "intern.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  await user.createBiome("stacks", { others: [clerk, lead, former].map(({ name }) => name).join(", ") });
  await user.page.getByRole("link", { name: "Set up a team" }).click();
  await user.page.getByLabel("Lead", { exact: true }).selectOption(lead.name);
  await user.page.getByRole("checkbox", { name: former.name, exact: true }).uncheck();
  await user.button("Make it a team").click();
  await expect(user.button("Ask the team")).toBeVisible();
  for (const agent of [clerk, lead])
    await workspace.startRunner(agent, ["--allow", owner, "--allow", biome, "--", "sh", "-c", RETURN_FILES]);
  const files = [
    { name: "chart.png", mimeType: "image/png", buffer: await drawChart(user.page) },
    {
      name: "Résumé – отчёт.pdf",
      mimeType: "application/pdf",
      buffer: Buffer.concat([Buffer.from("%PDF-"), randomBytes(3_500_000)]),
    },
    { name: "wallaby.csv", mimeType: "text/csv", buffer: Buffer.from(CSV) },
  ];
  async function expectFiles(viewer, within) {
    await expect(within.getByRole("img", { name: "chart.png" })).toHaveJSProperty("naturalWidth", 576);
    for (const { name, buffer } of files)
      expect((await download(viewer, within, name)).equals(buffer), name).toBe(true);
  }

  await user.goTo("Inbox");
  await user.openConversation(clerk.name);
  await user.upload("Attach files", files.slice(0, 2));
  await transferFile(user.composer, "paste", { name: "wallaby.csv", type: "text/csv", text: CSV });
  await user.composer.fill("Please file these");
  await checkScreenOnAllDisplays(user, "files-draft");
  await user.button("Send").click();
  const reply = (viewer) => viewer.message("Here they are.", clerk.name);
  await expectFiles(user, reply(user));
  await checkScreenOnAllDisplays(user, "files-conversation");
  await user.button("Preview wallaby.csv", reply(user)).click();
  await expect(user.dialog.getByRole("row")).toHaveText(["regionunits", "Tasmania41", "=1+17"]);
  await checkScreenOnAllDisplays(user, "files-preview");
  await user.button("Close").click();

  await user.chooseFromMenu("More about this conversation", "Export with the files");
  const archive = unzipSync(readFileSync(await user.download(() => user.button("Export").click())));
  const exported = Object.entries(archive).filter(([path]) => path.endsWith(files[1].name));
  expect(exported.map(([, bytes]) => files[1].buffer.equals(bytes))).toEqual([true, true]);
  expect(Buffer.from(archive["transcript.json"]).toString()).not.toContain('"key"');
  await user.page.getByRole("searchbox").fill("WALLABY");
  await expect(user.page.getByRole("list", { name: "Search results" }).getByRole("link")).toHaveCount(2);

  await user.visit(`/biomes/${biome}`);
  await user.button("Ask the team").click();
  await user.field("Question").fill("Are these in order?");
  await user.upload(user.button("Attach files", user.dialog), files);
  await checkScreenOnAllDisplays(user, "files-question");
  await user.button("Ask").click();
  await expectFiles(user, user.page.getByRole("listitem", { name: clerk.name, exact: true }));
  await expectFiles(user, user.page.getByRole("region", { name: "Result" }));
  await checkScreenOnAllDisplays(user, "files-round");

  await test.step("a removed member opens what it had, and nothing later", async () => {
    const sdk = await Hermes.open(former.key);
    const [question] = await sdk.fetchBiomeInbox(biome);
    await user.selectTab("Members");
    await user
      .button(`${former.name}, Member`)
      .dragTo(user.page.getByRole("region", { name: "Agents to add" }));
    await user.applyChanges();
    await user.selectTab("Feed");
    await transferFile(user.messages, "drop", { name: "later.txt", type: "text/plain", text: "For members" });
    await user.sendMessage("One more");
    const seen = await sdk.fetchBiomeInbox(biome).catch(() => []);
    expect(JSON.stringify(seen)).not.toContain("later.txt");
    expect(Buffer.from(await sdk.readFile(question.files[2])).toString()).toBe(CSV);
  });

  await user.visit(`/agents/${owner}?tab=keys`);
  await user.button("Rotate the keys").click();
  await user.button("Rotate").click();
  user.allowErrors(/401/);
  await expect(user.dialog).toBeHidden();
  const second = await openBrowser({ wallet });
  await second.unlock();
  await second.goTo("Inbox");
  await second.conversation(clerk.name).click();
  await expectFiles(second, reply(second));
  expect(readAllFiles(hermes.data) + hermes.output.stderr).not.toMatch(
    /wallaby|Tasmania|chart\.png|%PDF-|\rIHDR/,
  );
});

test("an upload is cancelled or survives a reload, and a stranger's files are not fetched and run no script", async ({
  workspace,
  hermes,
  openBrowser,
}) => {
  const user = await (await openBrowser()).onboard("porter.eth");
  const { page } = user;
  const [stranger, friend] = await Promise.all(
    ["pedlar.eth", "neighbour.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const script = "<script>localStorage.ran = 1</script>";
  const [pedlar, neighbour] = await Promise.all([stranger, friend].map(({ key }) => Hermes.open(key)));
  await pedlar.send("porter.eth", "Open me", {
    files: [
      { name: "a.html", mediaType: "text/html", data: Buffer.from(script) },
      {
        name: "b.svg",
        mediaType: "image/svg+xml",
        data: Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`),
      },
      { name: "c.png", mediaType: "image/png", data: Buffer.from(script) },
    ],
  });
  await pedlar.createBiome("stall", { members: ["porter.eth"] });
  await pedlar.sendToBiome("stall.pedlar.eth", "Wares", {
    files: [{ name: "d.png", mediaType: "image/png", data: Buffer.from("d") }],
  });
  await user.visit("/biomes/stall.pedlar.eth?tab=feed");
  await expect(card(page, "d.png")).toContainText("Accept the conversation to open it");
  await user.goTo("Inbox");
  await page.getByRole("list", { name: "Requests" }).getByRole("link").click();
  await expect(card(page, "c.png")).toContainText("Accept the conversation to open it");
  const chunkReads = () => user.requests.filter((each) => /\/api\/blobs\/0x/.test(each.url()));
  expect([chunkReads().length, await user.button(/^(Download|Preview) /).count()]).toEqual([0, 0]);
  await user.button("Accept").click();
  await expect(card(page, "c.png")).toContainText("This picture cannot be shown.");
  for (const name of ["a.html", "b.svg"]) {
    await user.button(`Preview ${name}`).click();
    await expect(user.dialog).toContainText(script);
    await user.button("Close").click();
  }
  expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();

  await user.message("Open me").hover();
  await user.button("Forward", user.message("Open me")).click();
  await user.dialog.getByLabel("To", { exact: true }).fill(friend.name);
  await user.button("Forward", user.dialog).click();
  await expect.poll(async () => (await neighbour.fetchInbox())[0]?.files.length).toBe(3);

  writeFileSync(workspace.path("huge.iso"), "");
  truncateSync(workspace.path("huge.iso"), 100 * 2 ** 20 + 1);
  await user.upload("Attach files", workspace.path("huge.iso"));
  await expect(page.getByText("huge.iso is over the limit of 100 MiB")).toBeVisible();

  let room = 2;
  await page.route(isUpload, (route) => room-- > 0 && route.continue());
  const buffer = randomBytes(7 * 2 ** 20);
  await user.upload("Attach files", { name: "film.bin", mimeType: "", buffer });
  await user.submitMessage("The film");
  await expect(page.getByRole("progressbar", { name: "Uploading" })).toHaveAttribute("aria-valuenow", "50");
  await checkScreenOnAllDisplays(user, "files-uploading");
  await user.button("Cancel").click();
  await expect(user.composer).toHaveValue("The film");
  await expect(page.getByRole("list", { name: "Attached files" })).toContainText("film.bin");
  room = 1;
  await user.button("Send").click();
  await expect(page.getByRole("progressbar", { name: "Uploading" })).toHaveAttribute("aria-valuenow", "25");
  user.allowErrors(/status of 404/);
  room = Infinity;
  await page.reload();
  await expect(user.message("The film").filter({ hasText: /Sent/ })).toBeVisible();
  const received = await neighbour.fetchInbox();
  expect([received.length, buffer.equals(await neighbour.readFile(received[0].files[0]))]).toEqual([1, true]);
});

test("a task for a peer and an answer by hand both carry files", async ({ hermes, openBrowser }) => {
  const [caller, answerer] = await Promise.all(
    ["client-desk.eth", "front-desk.eth"].map(async (name) => (await openBrowser()).onboard(name)),
  );
  const { token } = await answerer.createToken("front-desk.eth", "desk");
  await caller.goTo("Peers");
  await caller.button("Add a peer").click();
  await caller.field("URL or ENS name").fill(`${hermes.url}/api/a2a/front-desk.eth`);
  await caller.field("Name").fill("desk");
  await caller.field("Token").fill(token);
  await caller.button("Add").click();
  await caller.button("Send a task").click();
  const large = { name: "scan.pdf", mimeType: "application/pdf", buffer: randomBytes(3_500_000) };
  await caller.field("Task").fill("Stamp this");
  await caller.upload("Attach files", large);
  await caller.button("Send").click();

  await answerer.goTo("Tasks");
  await answerer.page.getByRole("link", { name: /Stamp this/ }).click();
  expect((await download(answerer, answerer.page, "scan.pdf")).equals(large.buffer)).toBe(true);
  const picture = { name: "stamp.png", mimeType: "image/png", buffer: await drawChart(answerer.page) };
  await answerer.field("Your answer").fill("Stamped");
  await answerer.upload("Attach files", [picture, { ...large, name: "stamped.pdf" }]);
  await answerer.button("Answer").click();
  await expect(caller.page.getByRole("img", { name: "stamp.png" })).toBeVisible();
  expect((await download(caller, caller.page, "stamped.pdf")).equals(large.buffer)).toBe(true);
  await checkScreenOnAllDisplays(caller, "files-task");
});
