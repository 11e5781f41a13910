import { checkScreen, DISPLAYS } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

const ECHO = "echo.hermes.eth";
const SEND = "Send direct messages";

const switchOf = ({ page }, name) => page.getByRole("switch", { name, exact: true });
const status = ({ page }, text) => page.getByRole("status").and(page.getByText(text, { exact: true }));

/** Makes the console answer 503 to these requests for settings, and returns a function that undoes it. */
async function failSettings(user, methods) {
  await user.context.route("**/api/agents/*/settings", (route) =>
    methods.includes(route.request().method())
      ? route.fulfill({ status: 503, json: { error: "The database is down." } })
      : route.fallback(),
  );
  return async () => {
    await user.context.unrouteAll({ behavior: "wait" });
    user.allowErrors(/503/);
  };
}

test("a new device that cannot load the policy shows none and sends nothing, and then obeys it", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const first = await (await openBrowser({ wallet })).onboard("strict.eth");
  await first.visit("/agents/strict.eth?tab=policy");
  await switchOf(first, SEND).click();
  await expect(status(first, "Saved")).toBeVisible();

  const second = await openBrowser({ wallet, ...DISPLAYS.dark });
  const restore = await failSettings(second, ["GET", "PUT"]);
  await second.unlock();
  await expect(second.page.getByRole("alert").filter({ hasText: "could not be loaded" })).toBeVisible();
  await second.visit("/agents/strict.eth?tab=policy");
  await expect(second.page.getByRole("heading", { name: "The policy could not be loaded" })).toBeVisible();
  await checkScreen(second, "settings-unknown");
  await second.visit(`/inbox/strict.eth/${ECHO}`);
  await second.submitMessage("Forbidden");
  await expect(second.message("Forbidden")).toContainText("The database is down.");
  await restore();
  await expect(second.message("Forbidden").getByRole("alert")).toContainText(/policy/);
});

test("changes that cannot be saved say so, survive a reload, and reach a second device", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const first = await (await openBrowser({ wallet })).onboard("queued.eth");
  await first.visit("/agents/queued.eth?tab=policy");
  await expect(status(first, "Saved")).toBeVisible();
  const restore = await failSettings(first, ["PUT"]);
  await switchOf(first, SEND).click();
  await expect(status(first, "Not saved")).toBeVisible();
  await switchOf(first, "Post: defaults").click();
  await first.page.reload();
  await expect(status(first, "Not saved")).toBeVisible();
  await expect(switchOf(first, SEND)).not.toBeChecked();
  await checkScreen(first, "settings-unsaved");
  await first.goTo("Overview");
  await expect(first.page.getByText("A change to queued.eth is not saved yet")).toBeVisible();
  await restore();
  await expect(first.page.getByText("is not saved yet")).toBeHidden();

  const second = await openBrowser({ wallet });
  await second.unlock();
  await second.goTo("Agents");
  await second.page.goto("/agents/queued.eth?tab=policy");
  for (const name of [SEND, "Post: defaults"]) await expect(switchOf(second, name)).not.toBeChecked();
});

test("a name that the wallet signs for keeps its change until it has signed in", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const user = await (await openBrowser({ wallet })).onboard("signs-late.eth", { walletSigns: true });
  await user.visit("/agents/signs-late.eth?tab=policy");
  await expect(status(user, "Saved")).toBeVisible();
  await user.page.evaluate(() => {
    for (const storage of [localStorage, sessionStorage])
      for (const [key, json] of Object.entries(storage))
        if (key.startsWith("hermes.vault."))
          storage.setItem(key, json.replace(/"expiresAt":\d+/, '"expiresAt":0'));
  });
  await user.page.reload();
  await expect(user.button("Sign in")).toBeVisible();
  await switchOf(user, SEND).click();
  await expect(status(user, "Not saved")).toBeVisible();
  await user.button("Sign in").click();
  await expect(status(user, "Saved")).toBeVisible();
  await expect(switchOf(user, SEND)).not.toBeChecked();
});
