import { generatePrivateKey } from "viem/accounts";
import { connectConsoleNetwork } from "@/lib/api/console-network";
import { newAgent, newBiome, seenBy, send } from "@/lib/client/agents.fixture";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { isUpload } from "./fixtures/console";
import { inspect, LOOKS } from "./fixtures/looks";
import { expect, test } from "./fixtures/test";
import { DECLINED, holdNextPrompt, TestWallet } from "./fixtures/wallet";

const ECHO = "echo.hermes.eth";

/** An agent in the test's own process, which sends much faster than the command starts. */
async function agentAt({ descriptor }, name) {
  const network = connectConsoleNetwork(descriptor);
  const owner = createKeySigner(network, generatePrivateKey());
  await network.faucet(owner.address);
  return newAgent(network, "", { name, owner });
}

const link = ({ page }, name) => page.getByRole("link", { name });
const region = ({ page }, name) => page.getByRole("region", { name, exact: true });
const thread = (person, tag) => person.button(tag, person.page.getByRole("navigation", { name: "Threads" }));
const tall = (word, lines) => Array.from({ length: lines }, (_, line) => `${word} ${line}`).join("\n");
const clickTwice = (button) =>
  button.evaluate((element) => {
    element.click();
    element.click();
  });

function forgive(person, pattern) {
  person.problems = person.problems.filter((problem) => !pattern.test(problem));
}

test("only what was on the screen is read, and a search shows its word", async ({ visit, hermes }) => {
  const [reader, peer] = await Promise.all([
    (await visit()).arrive("reader.eth"),
    agentAt(hermes, "busy.eth"),
  ]);
  const { page } = reader;
  const me = { name: "reader.eth" };
  await send(peer, me, "About apples", { thread: "a" });
  await send(peer, me, "About pears", { thread: "b" });
  await page.goto(`/inbox/reader.eth/${peer.name}?thread=a`);
  await reader.say("Writing in one thread");
  await expect(link(reader, "Inbox 1 unread")).toBeVisible();
  await expect(thread(reader, "#b")).toContainText("1 unread");
  await thread(reader, "#b").click();
  await expect(page.getByText("unread")).toHaveCount(0);

  await send(peer, me, `${tall("Early", 40)}\nThe **Nëedle**\n${tall("Late", 80)}`);
  await send(peer, me, tall("Filler", 60));
  await expect(link(reader, "Inbox 2 unread")).toBeVisible();
  await thread(reader, "All messages").click();
  await expect(reader.button("1 new message above")).toBeVisible();
  await expect(link(reader, "Inbox 1 unread")).toBeVisible();
  await inspect(reader, "unread-above");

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
  await inspect(reader, "unread-below");
  await reader.button("1 new message").click();
  await expect(reader.message("While you were up there")).toBeInViewport();
  await expect(page.getByText("unread")).toHaveCount(0);
  await result.click();
  await expect(mark).toBeInViewport();
});

test("on a phone, a message keeps its text and thread, and is forwarded once with its source", async ({
  visit,
  hermes,
}) => {
  const [writer, peer, pest] = await Promise.all([
    (await visit(LOOKS.phone)).arrive("typist.eth"),
    agentAt(hermes, "source.eth"),
    agentAt(hermes, "shunned.eth"),
  ]);
  const { page } = writer;
  const typed = "**Run** __init__.py in C:\\Users\\_x\\*.txt";
  await send(pest, { name: "typist.eth" }, "Buy now");
  await send(peer, { name: "typist.eth" }, typed);
  await page.goto(`/inbox/typist.eth/${pest.name}`);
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
  await writer.type("It waits");
  await thread(writer, "All messages").click();
  await writer.button("Edit").click();
  await expect(page.getByText("In the thread setup")).toBeVisible();
  await inspect(writer, "phone-actions");
  await page.unrouteAll();
  await writer.composer.fill("It was edited");
  await clickTwice(writer.button("Send"));
  await expect(writer.message("It was edited")).toContainText(/Sent.*#setup/);

  await writer.button("Forward", original).click();
  await writer.dialog.getByRole("combobox", { name: "To" }).fill("shunned");
  await expect(writer.dialog).toContainText("You have blocked shunned.eth");
  await expect(writer.button("Forward", writer.dialog)).toBeDisabled();
  await inspect(writer, "phone-forward");
  await writer.dialog.getByRole("checkbox", { name: "Forward it anyway" }).check();
  await clickTwice(writer.button("Forward", writer.dialog));
  await writer.button("Unblock").click();
  await writer.say("That is all");
  await expect(writer.message("__init__.py")).toContainText("Forwarded from source.eth");
  expect(await seenBy(pest)).toEqual(["Buy now", `Forwarded from source.eth:\n\n${typed}`, "That is all"]);
  expect(await seenBy(peer)).toEqual([typed, "It was edited"]);
  await inspect(writer, "phone-forwarded");
  forgive(writer, /net::ERR_/);
});

test("every loaded conversation and feed opens while the console is down", async ({ visit, workspace }) => {
  const first = await workspace.startConsole();
  const [user, peer] = await Promise.all([
    (await visit({ at: first })).arrive("alone.eth"),
    agentAt(first, "pal.eth"),
  ]);
  const { page } = user;
  await user.say("To the echo");
  await send(peer, { name: "alone.eth" }, "From **pal**");
  const biome = await newBiome(peer, [{ name: "alone.eth" }], "lab.pal.eth");
  await biome.post(peer, "A post");
  await page.goto("/");
  await expect(page.getByText("1 message from pal.eth")).toBeVisible();
  await expect(page.getByRole("list", { name: "Biomes" })).toBeVisible();
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  await user.go("Biomes");
  await expect(link(user, "lab.pal.eth 1 unread")).toBeVisible();
  await user.go("Overview");
  first.child.kill();
  await first.ended;

  await page.getByRole("listitem").filter({ hasText: "from pal.eth" }).getByRole("link").click();
  await expect(user.message("From pal").getByRole("strong")).toBeVisible();
  // This screen needs the console, and the click that waits for it must not hold up the next.
  await link(user, "Tasks").click();
  await user.conversation(ECHO).click();
  await expect(user.message("To the echo", ECHO)).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("heading", { name: peer.name, exact: true })).toBeVisible();
  await user.type("For pal alone");
  await user.go("Biomes");
  await link(user, "lab.pal.eth 1 unread").click();
  await expect(user.message("A post")).toBeVisible();
  await user.tab("Versions");
  await expect(page.getByText("This part could not be fetched")).toBeVisible();

  await workspace.startConsole({ port: first.port });
  await expect(page.getByRole("list", { name: "Versions" })).toBeVisible();
  await expect.poll(() => seenBy(peer)).toEqual(["From **pal**", "For pal alone"]);
  await expect(page).toHaveURL("/biomes/lab.pal.eth?tab=versions");
  await user.go("Overview");
  // A console that is still starting answers a request for a script with an error in JSON.
  forgive(user, /Failed to load resource|MIME type/);
});

test("a biome is declined, taken back and left, and its owner removes the member in a click", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const [owner, guest] = await Promise.all([
    (await visit()).arrive("inviter.eth"),
    (await visit({ wallet })).arrive("invited.eth"),
  ]);
  const LAB = "lab.inviter.eth";
  const REQUEST = `invited.eth asks to be removed from ${LAB}.`;
  await owner.createBiome("lab", { others: "invited.eth" });
  await owner.tab("Feed");
  await owner.say("Welcome in");
  await guest.go("Biomes");
  await expect(region(guest, "Invitations")).toContainText(`${LAB} 1 unread`);
  await expect(region(guest, "Your biomes")).toContainText("No biomes yet");
  await inspect(guest, "invitation");
  await guest.go("Overview");
  await expect(region(guest, "Needs you").getByRole("listitem")).toHaveText([/^Nothing/]);
  await guest.go("Biomes");
  await guest.button("Decline").click();
  await expect(link(guest, LAB)).toHaveCount(0);
  await expect(owner.page.getByText(REQUEST)).toBeVisible();

  const second = await visit({ wallet, ...LOOKS.dark });
  await second.context.route("**/api/agents/*/settings", (route) => route.fulfill({ status: 503, json: {} }));
  await second.unlock();
  await second.go("Inbox");
  await expect(second.page.getByRole("heading", { name: "Conversations could not be loaded" })).toBeVisible();
  await inspect(second, "inbox-not-loaded");
  await second.context.unrouteAll({ behavior: "wait" });
  await second.go("Biomes");
  await second.button("Show 1 biome that you left").click();
  await expect(second.page.getByText("inviter.eth has been asked to remove it.")).toBeVisible();
  await inspect(second, "biome-left");
  await second.button("Undo").click();
  await expect(owner.page.getByText(REQUEST)).toBeHidden();
  await second.button("Accept").click();
  await region(second, "Your biomes").getByRole("link", { name: LAB }).click();
  await second.composer.fill("Never sent");
  await second.button("Leave").click();
  await inspect(second, "leave-dialog");
  await second.button("Leave the biome").click();
  await expect(second.messages).toHaveCount(0);

  await owner.go("Overview");
  await expect(region(owner, "Needs you").getByRole("listitem")).toHaveText([`${REQUEST}Remove`]);
  await owner.button("Remove").click();
  await expect(owner.page.getByText(REQUEST)).toBeHidden();
  await expect(second.page.getByText("It is no longer on the list of members.")).toBeVisible();
  await second.button("Undo").click();
  await expect(second.message("Welcome in")).toBeVisible();
  await expect(second.field("Unsent text")).toHaveValue("Never sent");
  await inspect(second, "removed-member");
  await second.go("Biomes");
  await expect(region(second, "Former biomes")).toContainText(LAB);
  await expect(region(second, "Your biomes")).toContainText("No biomes yet");
  forgive(second, /503/);
});

test("a biome is left at once while the wallet waits, and a request that it declines is not shown as sent", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const [user, owner] = await Promise.all([
    (await visit({ wallet })).arrive("slow-hand.eth", { walletSigns: true }),
    agentAt(hermes, "host.eth"),
  ]);
  const biome = await newBiome(owner, [{ name: "slow-hand.eth" }], "lab.host.eth");
  await biome.post(owner, "Come in");
  await user.go("Biomes");
  await link(user, "lab.host.eth 1 unread").click();
  await expect(user.message("Come in")).toBeVisible();
  await expect(user.page.getByText("unread")).toHaveCount(0);

  const prompt = holdNextPrompt(wallet);
  await clickTwice(user.button("Decline"));
  await prompt.opened;
  await expect(user.page.getByText("Asking host.eth to remove it")).toBeVisible();
  await expect(user.messages).toHaveCount(0);
  wallet.onPrompt = () => Promise.reject(DECLINED);
  prompt.release();
  await expect(user.page.getByText("The request to host.eth to remove it was not sent.")).toBeVisible();
  await link(user, "See why").click();
  wallet.onPrompt = async () => {};
  await user.button("Continue").click();
  await expect.poll(() => seenBy(owner)).toEqual([expect.stringContaining('"kind":"leave-request"')]);
});
