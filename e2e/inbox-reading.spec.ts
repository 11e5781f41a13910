import { newBiome, seenBy, send } from "@/lib/client/agents.fixture";
import { clickTwice } from "./fixtures/browser-user";
import { createAgentInProcess } from "./fixtures/in-process-agent";
import { checkScreen, DISPLAYS } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";
import { isUpload } from "./fixtures/workspace";

const ECHO = "echo.hermes.eth";

const link = ({ page }, name) => page.getByRole("link", { name });
const thread = (user, tag) => user.button(tag, user.page.getByRole("navigation", { name: "Threads" }));
const manyLines = (word, lines) => Array.from({ length: lines }, (_, line) => `${word} ${line}`).join("\n");

test("only messages that were on screen are marked as read, and a search highlights its match", async ({
  openBrowser,
  hermes,
}) => {
  const [reader, peer] = await Promise.all([
    (await openBrowser()).onboard("reader.eth"),
    createAgentInProcess(hermes, "busy.eth"),
  ]);
  const { page } = reader;
  const me = { name: "reader.eth" };
  await send(peer, me, "About apples", { thread: "a" });
  await send(peer, me, "About pears", { thread: "b" });
  await reader.visit(`/inbox/reader.eth/${peer.name}?thread=a`);
  await reader.sendMessage("Writing in one thread");
  await expect(link(reader, "Inbox 1 unread")).toBeVisible();
  await expect(thread(reader, "#b")).toContainText("1 unread");
  await thread(reader, "#b").click();
  await expect(page.getByText("unread")).toHaveCount(0);

  await send(peer, me, `${manyLines("Early", 40)}\nThe **Nëedle**\n${manyLines("Late", 80)}`);
  await send(peer, me, manyLines("Filler", 60));
  await expect(link(reader, "Inbox 2 unread")).toBeVisible();
  await thread(reader, "All messages").click();
  await expect(reader.button("1 new message above")).toBeVisible();
  await expect(link(reader, "Inbox 1 unread")).toBeVisible();
  await checkScreen(reader, "unread-above");

  await page.getByRole("searchbox", { name: "Search messages" }).fill("needle");
  const mark = reader.messages.getByRole("mark");
  const result = page.getByRole("list", { name: "Search results" }).getByRole("link");
  await result.click();
  await expect(mark).toHaveText("Nëedle");
  await expect(mark).toBeInViewport();
  await send(peer, me, "While you were up there");
  await expect(reader.button("1 new message")).toBeVisible();
  await expect(link(reader, "Inbox 1 unread")).toBeVisible();
  await page.emulateMedia({ colorScheme: "dark" });
  await checkScreen(reader, "unread-below");
  await reader.button("1 new message").click();
  await expect(reader.message("While you were up there")).toBeInViewport();
  await expect(page.getByText("unread")).toHaveCount(0);
  await result.click();
  await expect(mark).toBeInViewport();
});

test("on a phone, a message keeps its text and thread, and is forwarded once with its source", async ({
  openBrowser,
  hermes,
}) => {
  const [writer, peer, pest] = await Promise.all([
    (await openBrowser(DISPLAYS.phone)).onboard("typist.eth"),
    createAgentInProcess(hermes, "source.eth"),
    createAgentInProcess(hermes, "shunned.eth"),
  ]);
  const { page } = writer;
  const typed = "**Run** __init__.py in C:\\Users\\_x\\*.txt";
  await send(pest, { name: "typist.eth" }, "Buy now");
  await send(peer, { name: "typist.eth" }, typed);
  await writer.visit(`/inbox/typist.eth/${pest.name}`);
  await writer.button("Block").click();
  await link(writer, "Back to the conversations").click();
  await writer.conversation(peer.name).click();
  const original = writer.message("__init__.py in C:\\Users\\_x\\*.txt", peer.name);
  await writer.button("Show the exact text", original).click();
  await expect(original.getByRole("paragraph")).toHaveText(typed);
  for (const action of await original.getByRole("button").all()) {
    const { width, height } = await action.boundingBox();
    expect(Math.min(width, height)).toBeGreaterThanOrEqual(44);
  }

  await writer.button("Reply", original).click();
  await writer.button("New thread").click();
  await writer.field("Tag").fill("setup");
  await writer.button("Start the thread").click();
  await expect(thread(writer, "#setup")).toHaveAttribute("aria-pressed", "true");
  await page.route(isUpload, (route) => route.abort());
  await writer.submitMessage("It waits");
  await thread(writer, "All messages").click();
  await writer.button("Edit").click();
  await expect(page.getByText("In the thread setup")).toBeVisible();
  await checkScreen(writer, "phone-actions");
  await page.unrouteAll();
  await writer.composer.fill("It was edited");
  await clickTwice(writer.button("Send"));
  await expect(writer.message("It was edited")).toContainText(/Sent.*#setup/);

  await writer.button("Forward", original).click();
  await writer.dialog.getByRole("combobox", { name: "To" }).fill("shunned");
  await expect(writer.dialog).toContainText("You have blocked shunned.eth");
  await expect(writer.button("Forward", writer.dialog)).toBeDisabled();
  await checkScreen(writer, "phone-forward");
  await writer.dialog.getByRole("checkbox", { name: "Forward it anyway" }).check();
  await clickTwice(writer.button("Forward", writer.dialog));
  await writer.button("Unblock").click();
  await writer.sendMessage("That is all");
  await expect(writer.message("__init__.py")).toContainText("Forwarded from source.eth");
  expect(await seenBy(pest)).toEqual(["Buy now", `Forwarded from source.eth:\n\n${typed}`, "That is all"]);
  expect(await seenBy(peer)).toEqual([typed, "It was edited"]);
  await checkScreen(writer, "phone-forwarded");
  writer.allowErrors(/net::ERR_/);
});

test("every loaded conversation and feed opens while the console is down", async ({
  openBrowser,
  workspace,
}) => {
  const first = await workspace.startConsole();
  const [user, peer] = await Promise.all([
    (await openBrowser({ at: first })).onboard("alone.eth"),
    createAgentInProcess(first, "pal.eth"),
  ]);
  const { page } = user;
  await user.sendMessage("To the echo");
  await send(peer, { name: "alone.eth" }, "From **pal**");
  const biome = await newBiome(peer, [{ name: "alone.eth" }], "lab.pal.eth");
  await biome.post(peer, "A post");
  await page.goto("/");
  await expect(page.getByText("1 message from pal.eth")).toBeVisible();
  await expect(page.getByRole("list", { name: "Biomes" })).toBeVisible();
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  await user.goTo("Biomes");
  await expect(link(user, "lab.pal.eth 1 unread")).toBeVisible();
  await user.goTo("Overview");
  first.child.kill();
  await first.ended;

  await page.getByRole("listitem").filter({ hasText: "from pal.eth" }).getByRole("link").click();
  await expect(user.message("From pal").getByRole("strong")).toBeVisible();
  await user.conversation(ECHO).click();
  await expect(user.message("To the echo", ECHO)).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("heading", { name: peer.name, exact: true })).toBeVisible();
  await user.submitMessage("For pal alone");
  // This screen needs the console, and the click that waits for it must not hold up the next.
  await link(user, "Tasks").click();
  await user.goTo("Biomes");
  await link(user, "lab.pal.eth 1 unread").click();
  await expect(user.message("A post")).toBeVisible();
  await user.selectTab("Versions");
  await expect(page.getByText("This part could not be fetched")).toBeVisible();

  await workspace.startConsole({ port: first.port });
  await expect(page.getByRole("list", { name: "Versions" })).toBeVisible();
  await expect.poll(() => seenBy(peer)).toEqual(["From **pal**", "For pal alone"]);
  await expect(page).toHaveURL("/biomes/lab.pal.eth?tab=versions");
  await user.goTo("Overview");
  // A console that is still starting answers a request for a script with an error in JSON.
  user.allowErrors(/Failed to load resource|MIME type/);
});
