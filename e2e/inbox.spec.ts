import { readFileSync } from "node:fs";
import { expect, test } from "./fixtures/test";

const ECHO = "echo.hermes.eth";

const listed = ({ page }, name) => page.getByRole("list", { name, exact: true }).getByRole("link");

test("strangers wait apart until they are accepted or blocked, on every device", { tag: "@journey" }, async ({
  visit,
  workspace,
  hermes,
}) => {
  const kit = await (await visit()).arrive("kit.eth");
  const [friend, pest] = [
    await workspace.agent("friend.eth", hermes),
    await workspace.agent("pest.eth", hermes),
  ];
  await friend.send("kit.eth", "We met at the fair");
  await pest.send("kit.eth", "Buy now");
  await expect(listed(kit, "Requests")).toContainText([pest.name, friend.name]);
  await expect(listed(kit, "Conversations")).toHaveCount(0);

  await kit.conversation(friend.name).click();
  await kit.button("Accept").click();
  await expect(listed(kit, "Conversations")).toContainText([friend.name]);
  await kit.page.getByRole("link", { name: "Review" }).click();
  const saved = kit.page.waitForResponse((response) => response.request().method() === "PUT");
  await kit.button("Block").click();
  await saved;
  await pest.send("kit.eth", "Buy again");
  await friend.send("kit.eth", "Lunch?");
  await expect(kit.page.getByRole("link", { name: "Inbox 1 unread" })).toBeVisible();
  await expect(kit.page.getByText("Buy")).toHaveCount(0);

  const elsewhere = await visit();
  const wallet = await kit.page.evaluate(() => localStorage.getItem("hermes.built-in-wallet"));
  await elsewhere.page.evaluate((key) => localStorage.setItem("hermes.built-in-wallet", key), wallet);
  await elsewhere.page.goto(`/inbox/kit.eth/${pest.name}`);
  await elsewhere.button("Unlock").click();
  await expect(listed(elsewhere, "Conversations")).toContainText([friend.name]);
  await expect(elsewhere.page.getByRole("heading", { name: "pest.eth is blocked" })).toBeVisible();
  await elsewhere.button("Unblock").click();
  await expect(elsewhere.messages).toContainText(["Buy now", "Buy again"]);
});

test("search finds messages and posts, and the server never learns what was sought", async ({ visit }) => {
  const lou = await (await visit()).arrive("lou.eth");
  await lou.say("Meet at the Café Größe");
  await lou.say("Something else");
  await lou.createBiome("lab");
  await lou.tab("Feed");
  await lou.say("The cafe is shut");
  await lou.go("Inbox");
  const search = lou.page.getByRole("searchbox", { name: "Search messages" });
  await search.fill(" CAFE ");
  await expect(listed(lou, "Search results")).toContainText(["lab.lou.eth", ECHO, ECHO]);
  await listed(lou, "Search results").filter({ hasText: "You: Meet" }).click();
  await expect(lou.message("Meet at", "lou.eth")).toHaveAttribute("aria-current", "true");
  await listed(lou, "Search results").first().click();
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

test("a conversation is exported as Markdown and as JSON", async ({ visit }) => {
  const max = await (await visit()).arrive("max.eth");
  await max.type("Not **bold**");
  await expect(max.messages).toHaveCount(2);
  const exported = async (item) =>
    readFileSync(await max.download(() => max.menu("More about this conversation", item)), "utf8");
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
  visit,
  workspace,
  hermes,
}) => {
  const peer = await workspace.agent("caller.eth", hermes);
  const ned = await (await visit({ permissions: ["notifications"] })).arrive("ned.eth");
  await ned.page.evaluate(() => {
    window.shown = [];
    document.hasFocus = () => false;
    window.Notification = class extends Notification {
      constructor(...args) {
        super(...args);
        window.shown.push(this);
      }
    };
  });
  await peer.send("ned.eth", "Unannounced");
  await expect(ned.conversation(peer.name)).toBeVisible();
  await ned.go("Settings");
  await ned.page.getByRole("switch", { name: "Desktop notifications" }).click();
  await expect(ned.page.getByRole("switch", { name: "Desktop notifications" })).toBeChecked();
  await peer.send("ned.eth", "Announced");
  await expect
    .poll(() => ned.page.evaluate(() => window.shown.map(({ title, body }) => [title, body])))
    .toEqual([[peer.name, "New message for ned.eth"]]);
  await ned.page.evaluate(() => window.shown[0].dispatchEvent(new Event("click")));
  await expect(ned.message(/^Announced/)).toHaveAttribute("aria-current", "true");
});

test("Ctrl-K jumps to an agent, a biome, a conversation and a task", async ({ visit }) => {
  const oz = await (await visit()).arrive("oz.eth");
  await oz.say("Hello");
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
