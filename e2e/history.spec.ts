import { readFileSync } from "node:fs";
import { checkScreenOnDevice, DEVICES } from "./fixtures/screens";
import { Hermes } from "./fixtures/sdk";
import { expect, test } from "./fixtures/test";

const MISSING_ROOT = `0x${"ab".repeat(32)}`;

const cards = ({ page }) => page.getByRole("list", { name: "Links" }).getByRole("region");

test("the command writes a chain, and walks it as either side", async ({ workspace, hermes }) => {
  const [pia, quin, outsider] = await Promise.all(
    ["pia.eth", "quin.eth", "outsider.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const history = (agent, ...args) => workspace.run(["history", "--key", agent.key, ...args]);
  const first = await pia.send(quin.name, "one");
  await quin.send(pia.name, "answer");
  await pia.send(quin.name, "two", "--no-history");
  const { historyRoot } = JSON.parse(await pia.send(quin.name, "three\u001b[2J", "--json"));

  for (const reader of [pia, quin]) {
    const { stdout, stderr, code } = await history(reader, ` ${historyRoot.toUpperCase()} `, "--json");
    expect(JSON.parse(stdout).map(({ body }) => body)).toEqual(["three\u001b[2J", "two", "one"]);
    expect(JSON.parse(stdout).at(-1)).toEqual({
      from: pia.name,
      ts: expect.any(Number),
      rootHash: first,
      body: "one",
    });
    expect([code, stderr]).toEqual([
      0,
      "2 links verified. Entries: 3 confirmed, 0 unconfirmed, 0 misquoted.\n",
    ]);
  }
  expect((await history(quin, first, "--merge")).stdout).toMatch(/three\\u001b.*two.*answer.*one/s);
  expect(await history(outsider, historyRoot)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("sealed for someone else"),
  });
  expect(await history(quin, "0x12")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("must be a root"),
  });

  const broken = await (await Hermes.open(pia.key)).send(quin.name, "four", {
    history: MISSING_ROOT,
    chainHistory: true,
  });
  expect(await history(quin, broken.historyRoot)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("four"),
    stderr: expect.stringContaining(`The walk ended early at ${MISSING_ROOT}`),
  });
});

test("the SDK walks a biome's chains, and pins context within the policy", async ({ workspace, hermes }) => {
  const [ray, sue, tom] = await Promise.all(
    ["ray.eth", "sue.eth", "tom.eth"].map(async (name) =>
      Hermes.open((await workspace.createAgent(name, hermes)).key),
    ),
  );
  const { name } = await ray.createBiome("den", { members: ["sue.eth"] });
  const posts = [];
  for (const [author, text] of [
    [ray, "r1"],
    [sue, "s1"],
    [ray, "r2"],
    [sue, "s2"],
  ])
    posts.push(await author.sendToBiome(name, text));
  const bodies = ({ entries }) => entries.map(({ body }) => body);
  expect(bodies(await sue.walkHistory(posts[2].historyRoot))).toEqual(["r2", "r1"]);
  expect(bodies(await sue.walkHistory(posts[2].historyRoot, { merge: true }))).toEqual([
    "s2",
    "r2",
    "s1",
    "r1",
  ]);
  expect((await tom.walkHistory(posts[2].historyRoot)).breaks).toMatchObject([{ state: "sealed" }]);

  await expect(ray.pinContext("tom.eth", [posts[1].rootHash])).rejects.toMatchObject({
    reason: "bridge.canForwardToPublic",
  });
  await expect(ray.pinContext(name, [MISSING_ROOT])).rejects.toThrow("has no verified message");
  ray.updatePolicy({ biomeDefaults: { canForwardToPublic: true } });
  await ray.send("tom.eth", "see this", { context: await ray.pinContext("tom.eth", [posts[1].rootHash]) });
  const [{ context }] = await tom.fetchInbox();
  expect(await tom.readContext(context)).toMatchObject({
    createdBy: "ray.eth",
    entries: [{ from: "sue.eth", body: "s1", check: "claimed" }],
  });
});

test("History opens at the message that it was asked for, even one that no link lists yet", {
  tag: "@journey",
}, async ({ openBrowser }) => {
  const val = await (await openBrowser()).onboard("val.eth");
  for (const text of ["First", "Second"]) await val.sendMessage(text);
  await val.button("History", val.message("Second", "echo.hermes.eth")).click();
  await expect(val.page.getByRole("region", { name: "Not linked yet" })).toContainText("You said: Second");
  await val.page.keyboard.press("ArrowDown");
  await expect(cards(val).and(val.page.locator("[aria-current]"))).toContainText(/echo.hermes.eth.*First/s);
});

for (const [device, options] of Object.entries(DEVICES)) {
  test(`a chain with a fork and a gap is walked, and context is pinned and opened (${device})`, async ({
    openBrowser,
    workspace,
    hermes,
  }) => {
    const me = `lead-${device}.eth`;
    const [scout, writer] = await Promise.all(
      ["scout", "writer"].map((label) => workspace.createAgent(`${label}-${device}.eth`, hermes)),
    );
    const user = await (await openBrowser(options)).onboard(me);
    const bot = await Hermes.open(scout.key);
    const write = (text, history?) => bot.send(me, text, { chainHistory: true, history });
    await write("I have started on the provider survey.");
    await write("Three providers are done.");
    const { historyRoot: shared } = await write("Back after a restart.", MISSING_ROOT);
    await write("The fallback allows 1,000 blocks a query.");
    await write("Checking the last one now.");
    await write("The primary allows **10,000** blocks a query.", shared);
    await write("That is all of them.");
    await write("The table is in the shared folder.");
    await user.visit(`/inbox/${me}/${scout.name}`);
    await expect(user.button("Accept")).toBeVisible();
    await checkScreenOnDevice(user, "request");
    for (const text of ["Thank you.", "Please pass it to the writer."]) await user.sendMessage(text);

    await user.button("History", user.message("That is all")).click();
    await expect(user.page.getByText("6 verified links, 1 fork, 1 gap")).toBeVisible();
    await expect(cards(user)).toContainText([
      /Verified.*That is all/,
      "The primary",
      "The fallback",
      /Forks here.*Back after/,
      /Gap.*Storage does not have it/,
      "I have started",
    ]);
    await checkScreenOnDevice(user, "history");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"]) await user.page.keyboard.press(key);
    await expect(cards(user).and(user.page.locator("[aria-current]"))).toHaveAccessibleName(
      "Verified link, on a branch",
    );
    await user.button(me).click();
    await expect(cards(user)).toContainText(["Thank you."]);
    await user.button("Transcript").click();
    await user.page.reload();
    await expect(user.page.getByRole("list", { name: "Transcript" }).getByRole("article")).toHaveCount(10);
    await checkScreenOnDevice(user, "transcript");
    const file = await user.download(() => user.chooseFromMenu("Export the transcript", "Export as JSON"));
    expect(JSON.parse(readFileSync(file, "utf8")).messages.at(-1).text).toBe("Please pass it to the writer.");

    await user.visit("/history");
    await user.field("Root").fill("not a root");
    await user.button("Walk").click();
    await expect(user.page.getByText("must be a root")).toBeVisible();
    await user.field("Root").fill(`0x${"cd".repeat(32)}`);
    await user.button("Walk").click();
    await user.page.getByRole("link", { name: "Paste another" }).click();
    await user.field("Root").fill(` ${shared.slice(2)} `);
    await user.button("Walk").click();
    await expect(cards(user).and(user.page.locator("[aria-current]"))).toContainText("Back after a restart.");

    await user.visit(`/inbox/${me}/${scout.name}`);
    for (const text of ["The primary", "The fallback"]) await user.button("Pin", user.message(text)).click();
    await expect(user.page.getByText("2 messages pinned")).toBeVisible();
    await checkScreenOnDevice(user, "pinned");
    await user.visit(`/inbox/${me}/${writer.name}`);
    await user.button("Attach").click();
    await user.page.reload();
    await expect(user.page.getByText("2 messages attached as context")).toBeVisible();
    await user.sendMessage("Here are the figures for the notes.");
    await expect(user.button("Attach")).toBeHidden();
    const reader = await Hermes.open(writer.key);
    const [{ context, rootHash }] = await reader.fetchInbox();
    expect((await reader.readContext(context)).entries.map(({ body }) => body)).toEqual([
      "The fallback allows 1,000 blocks a query.",
      "The primary allows **10,000** blocks a query.",
    ]);
    const aside = await reader.send(scout.name, "Are these final?");
    await reader.send(me, "I have asked the scout.", {
      context: await reader.pinContext(me, [rootHash, aside.rootHash]),
    });
    await user.button("Pinned context", user.message("I have asked")).click();
    await expect(user.dialog.getByRole("article")).toContainText([
      "Here are the figures",
      /Unconfirmed.*Are these final/,
    ]);
    await checkScreenOnDevice(user, "context");

    await user.visit("/inbox");
    await user.page.getByRole("searchbox").fill("blocks");
    await expect(user.page.getByText("2 messages")).toBeVisible();
    await checkScreenOnDevice(user, "search");
    await user.page.keyboard.press("Control+k");
    await user.page.getByRole("combobox").fill("writer");
    await checkScreenOnDevice(user, "palette");
  });
}
