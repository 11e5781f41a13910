import { readFileSync } from "node:fs";
import { expect, test } from "./fixtures/test";

const ECHO = "echo.hermes.eth";

const linksIn = ({ page }, name) => page.getByRole("list", { name, exact: true }).getByRole("link");

test("strangers wait in Requests until they are accepted or blocked, on every device", {
  tag: "@journey",
}, async ({ openBrowser, workspace, hermes }) => {
  const kit = await (await openBrowser()).onboard("kit.eth");
  const [friend, pest] = [
    await workspace.createAgent("friend.eth", hermes),
    await workspace.createAgent("pest.eth", hermes),
  ];
  await friend.send("kit.eth", "We met at the fair");
  await pest.send("kit.eth", "Buy now");
  await expect(linksIn(kit, "Requests")).toContainText([pest.name, friend.name]);
  await expect(linksIn(kit, "Conversations")).toHaveCount(0);

  await kit.conversation(friend.name).click();
  await kit.button("Accept").click();
  await expect(linksIn(kit, "Conversations")).toContainText([friend.name]);
  await kit.page.getByRole("link", { name: "Review" }).click();
  const saved = kit.page.waitForResponse((response) => response.request().method() === "PUT");
  await kit.button("Block").click();
  await saved;
  await pest.send("kit.eth", "Buy again");
  await friend.send("kit.eth", "Lunch?");
  await expect(kit.page.getByRole("link", { name: "Inbox 1 unread" })).toBeVisible();
  await expect(kit.page.getByText("Buy")).toHaveCount(0);

  const elsewhere = await openBrowser();
  const wallet = await kit.page.evaluate(() => localStorage.getItem("hermes.built-in-wallet"));
  await elsewhere.page.evaluate((key) => localStorage.setItem("hermes.built-in-wallet", key), wallet);
  await elsewhere.page.goto(`/inbox/kit.eth/${pest.name}`);
  await elsewhere.button("Unlock").click();
  await expect(linksIn(elsewhere, "Conversations")).toContainText([friend.name]);
  await expect(elsewhere.page.getByRole("heading", { name: "pest.eth is blocked" })).toBeVisible();
  await elsewhere.button("Unblock").click();
  await expect(elsewhere.messages).toContainText(["Buy now", "Buy again"]);
});

test("search finds messages and posts, and the server never learns the query", async ({ openBrowser }) => {
  const lou = await (await openBrowser()).onboard("lou.eth");
  await lou.sendMessage("Meet at the Café Größe");
  await lou.sendMessage("Something else");
  await lou.createBiome("lab");
  await lou.selectTab("Feed");
  await lou.sendMessage("The cafe is shut");
  await lou.goTo("Inbox");
  const search = lou.page.getByRole("searchbox", { name: "Search messages" });
  await search.fill(" CAFE ");
  await expect(linksIn(lou, "Search results")).toContainText(["lab.lou.eth", ECHO, ECHO]);
  await linksIn(lou, "Search results").filter({ hasText: "You: Meet" }).click();
  await expect(lou.message("Meet at", "lou.eth")).toHaveAttribute("aria-current", "true");
  await linksIn(lou, "Search results").first().click();
  await expect(lou.message("The cafe is shut")).toHaveAttribute("aria-current", "true");
  await lou.page.keyboard.press("Control+k");
  await lou.page.keyboard.type("cafe");
  await expect(lou.page.getByRole("option", { name: /The cafe is shut/ })).toBeVisible();
  await lou.page.reload();
  const asked = await Promise.all(
    lou.requests.map(async (request) => `${request.url()} ${JSON.stringify(request.headers())}`),
  );
  expect(asked.filter((request) => /[=+ ]cafe/i.test(request))).toEqual([]);
});

test("a conversation is exported as Markdown and as JSON", async ({ openBrowser }) => {
  const max = await (await openBrowser()).onboard("max.eth");
  await max.submitMessage("Not **bold**");
  await expect(max.messages).toHaveCount(2);
  const exported = async (item) =>
    readFileSync(await max.download(() => max.chooseFromMenu("More about this conversation", item)), "utf8");
  expect(await exported("Export as Markdown")).toMatch(
    /## `max.eth`, .*\n\nRoot .*\n\n```text\nNot \*\*bold\*\*\n```/,
  );
  const { messages, ...rest } = JSON.parse(await exported("Export as JSON"));
  expect(rest).toEqual({ reader: "max.eth", peer: ECHO });
  expect(messages).toMatchObject([
    { from: "max.eth", text: "Not **bold**" },
    { from: ECHO, replyTo: messages[0].rootHash },
  ]);
});

test("notifications are off until they are turned on, and never hold the text", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const peer = await workspace.createAgent("caller.eth", hermes);
  const ned = await (await openBrowser({ permissions: ["notifications"] })).onboard("ned.eth");
  await ned.page.evaluate(() => {
    window.shown = [];
    document.hasFocus = () => false;
    window.Notification = class extends Notification {
      // Chromium's headless shell says "denied" here, whatever the profile has granted.
      static permission = "granted";

      constructor(...args) {
        super(...args);
        window.shown.push(this);
      }
    };
  });
  await peer.send("ned.eth", "Unannounced");
  await expect(ned.conversation(peer.name)).toBeVisible();
  await ned.goTo("Settings");
  await ned.page.getByRole("switch", { name: "Desktop notifications" }).click();
  await expect(ned.page.getByRole("switch", { name: "Desktop notifications" })).toBeChecked();
  await peer.send("ned.eth", "Announced");
  await expect
    .poll(() => ned.page.evaluate(() => window.shown.map(({ title, body }) => [title, body])))
    .toEqual([[peer.name, "New message for ned.eth"]]);
  await ned.page.evaluate(() => window.shown[0].dispatchEvent(new Event("click")));
  await expect(ned.message(/^Announced/)).toHaveAttribute("aria-current", "true");
});

test("Ctrl-K jumps to an agent, a biome, a conversation and a task", async ({ openBrowser }) => {
  const oz = await (await openBrowser()).onboard("oz.eth");
  await oz.sendMessage("Hello");
  const caller = await oz.createToken("oz.eth", "cron");
  const { id } = await caller.submit("Count the sheep");
  for (const [typed, option, url] of [
    ["OZ.e", "oz.eth", "/agents/oz.eth"],
    ["commons", "commons.hermes.eth", "/biomes/commons.hermes.eth"],
    ["@echo", ECHO, `/inbox/oz.eth/${ECHO}`],
    ["sheep", "Count the sheep", `/tasks/${id}`],
    ["sett", "Settings", "/settings"],
  ]) {
    await oz.page.keyboard.press("Control+k");
    await oz.page.getByRole("combobox", { name: "Jump to" }).pressSequentially(typed);
    await expect(oz.page.getByRole("option", { selected: true })).toContainText(option);
    await oz.page.keyboard.press("Enter");
    await expect(oz.page).toHaveURL(url);
  }
});
