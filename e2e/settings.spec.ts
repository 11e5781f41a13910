import { inspect, LOOKS } from "./fixtures/looks";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";

const ECHO = "echo.hermes.eth";
const SEND = "Send direct messages";

const switchOf = ({ page }, name) => page.getByRole("switch", { name, exact: true });
const status = ({ page }, text) => page.getByRole("status").and(page.getByText(text, { exact: true }));

/** Makes the console answer 503 to these requests for settings, and gives the way to end that. */
async function failSettings(person, methods) {
  await person.context.route("**/api/agents/*/settings", (route) =>
    methods.includes(route.request().method())
      ? route.fulfill({ status: 503, json: { error: "The database is down." } })
      : route.fallback(),
  );
  return async () => {
    await person.context.unrouteAll({ behavior: "wait" });
    person.problems = person.problems.filter((problem) => !problem.includes("503"));
  };
}

test("a new device that cannot load the policy shows none and sends nothing, and then obeys it", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const first = await (await visit({ wallet })).arrive("strict.eth");
  await first.page.goto("/agents/strict.eth?tab=policy");
  await switchOf(first, SEND).click();
  await expect(status(first, "Saved")).toBeVisible();

  const second = await visit({ wallet, ...LOOKS.dark });
  const repair = await failSettings(second, ["GET", "PUT"]);
  await second.unlock();
  await expect(second.page.getByRole("alert").filter({ hasText: "could not be loaded" })).toBeVisible();
  await second.page.goto("/agents/strict.eth?tab=policy");
  await expect(second.page.getByRole("heading", { name: "The policy could not be loaded" })).toBeVisible();
  await inspect(second, "settings-unknown");
  await second.page.goto(`/inbox/strict.eth/${ECHO}`);
  await second.type("Forbidden");
  await expect(second.message("Forbidden")).toContainText("The database is down.");
  await repair();
  await expect(second.message("Forbidden").getByRole("alert")).toContainText(/policy/);
});

test("changes that cannot be saved say so, outlast a reload, and reach a second device", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const first = await (await visit({ wallet })).arrive("queued.eth");
  await first.page.goto("/agents/queued.eth?tab=policy");
  await expect(status(first, "Saved")).toBeVisible();
  const repair = await failSettings(first, ["PUT"]);
  await switchOf(first, SEND).click();
  await expect(status(first, "Not saved")).toBeVisible();
  await switchOf(first, "Post: defaults").click();
  await first.page.reload();
  await expect(status(first, "Not saved")).toBeVisible();
  await expect(switchOf(first, SEND)).not.toBeChecked();
  await inspect(first, "settings-unsaved");
  await first.go("Overview");
  await expect(first.page.getByText("A change to queued.eth is not saved yet")).toBeVisible();
  await repair();
  await expect(first.page.getByText("is not saved yet")).toBeHidden();

  const second = await visit({ wallet });
  await second.unlock();
  await second.go("Agents");
  await second.page.goto("/agents/queued.eth?tab=policy");
  for (const name of [SEND, "Post: defaults"]) await expect(switchOf(second, name)).not.toBeChecked();
});

test("a name that the wallet signs for keeps its change until it has signed in", async ({
  visit,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const person = await (await visit({ wallet })).arrive("signs-late.eth", { walletSigns: true });
  await person.page.goto("/agents/signs-late.eth?tab=policy");
  await expect(status(person, "Saved")).toBeVisible();
  await person.page.evaluate(() => {
    for (const storage of [localStorage, sessionStorage])
      for (const [key, json] of Object.entries(storage))
        if (key.startsWith("hermes.vault."))
          storage.setItem(key, json.replace(/"expiresAt":\d+/, '"expiresAt":0'));
  });
  await person.page.reload();
  await expect(person.button("Sign in")).toBeVisible();
  await switchOf(person, SEND).click();
  await expect(status(person, "Not saved")).toBeVisible();
  await person.button("Sign in").click();
  await expect(status(person, "Saved")).toBeVisible();
  await expect(switchOf(person, SEND)).not.toBeChecked();
});
