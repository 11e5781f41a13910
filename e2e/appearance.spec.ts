import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "./fixtures/test";

const LOOKS = {
  light: { colorScheme: "light", viewport: { width: 1280, height: 800 } },
  dark: { colorScheme: "dark", viewport: { width: 1280, height: 800 } },
  phone: { colorScheme: "light", viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true },
};

/** Checks the screen for accessibility and overflow, and leaves its picture in test-results/screens. */
async function inspect({ page }, name) {
  await page.screenshot({ path: `test-results/screens/${name}.png`, animations: "disabled" });
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect.soft(serious.map(({ id, nodes }) => `${name}: ${id} ${nodes[0].html}`)).toEqual([]);
  expect
    .soft(await page.evaluate(() => document.documentElement.scrollWidth), name)
    .toBe(page.viewportSize().width);
}

for (const [look, options] of Object.entries(LOOKS)) {
  test(`Welcome and the Inbox are accessible and fit: ${look}`, async ({ visit, workspace }) => {
    const hermes = await workspace.startConsole();
    const [scout, writer] = await Promise.all(
      ["scout.eth", "writer.eth"].map((name) => workspace.agent(name, hermes)),
    );
    const person = await visit({ at: hermes, ...options });
    await expect(person.button("Use the built-in wallet")).toBeVisible();
    await inspect(person, `connect-${look}`);
    await person.connect();
    await expect(person.button("Unlock")).toBeVisible();
    await inspect(person, `unlock-${look}`);
    await person.button("Unlock").click();
    await person.field("Name").fill("ops");
    await expect(person.page.getByText("ops.eth is available")).toBeVisible();
    await inspect(person, `name-${look}`);
    await person.button("Take this name").click();
    await expect(person.page.getByText("Say hello")).toBeVisible();
    await inspect(person, `first-conversation-${look}`);
    await person.say("Hello!");
    await expect(person.messages).toHaveCount(2);

    await person.page.goto(`/inbox/ops.eth/${scout.name}`);
    await person.say("Which RPC providers limit log queries? I need it for the indexer.");
    const [{ rootHash }] = await scout.inbox();
    const table = "| Provider | Blocks a query |\n|---|---|\n| Primary | 10,000 |\n| Fallback | 1,000 |";
    await scout.send(
      "ops.eth",
      `Both of ours do.\n\n${table}\n\nI would **halve the range** on any \`eth_getLogs\` error.`,
      "--reply-to",
      rootHash,
    );
    await expect(person.messages).toHaveCount(2);
    await person.say("Good. Open a change for it, and tell me when the checks pass.");
    await scout.send(
      "ops.eth",
      JSON.stringify({ kind: "status", markdown: "All checks passed.", passed: 212 }),
      "--thread",
      "indexer",
    );
    await writer.send("ops.eth", "The release notes are ready for you to read.");
    await expect(person.messages).toHaveCount(4);
    await expect(person.page.getByText("1 unread").first()).toBeAttached();
    await inspect(person, `conversation-${look}`);
    await person.button("Details", person.messages.nth(1)).click();
    await expect(person.dialog).toBeVisible();
    await inspect(person, `details-${look}`);
    await person.page.goto("/inbox");
    await expect(person.conversation(writer.name)).toBeVisible();
    await inspect(person, `inbox-${look}`);
  });
}
