import { Caller } from "./fixtures/a2a";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";

test("the task counts follow the filters, which survive a visit to a task and follow Acting as", async ({
  openBrowser,
  workspace,
}) => {
  const hermes = await workspace.startConsole({ env: { A2A_RATE_LIMIT: "1000" } });
  const user = await (await openBrowser({ at: hermes })).onboard("busy.eth");
  const { page } = user;
  const rows = page.getByRole("list", { name: "Tasks" }).getByRole("listitem");
  await user.createAgents("idle");
  const hasty = await user.createToken("busy.eth", "to do app", "0.1");
  const patient = await user.createToken("busy.eth", "to do app");
  const text = (n) => `Job ${n}. ${"Filler. ".repeat(80)}${n % 10 === 0 ? "Überprüfung" : ""}`;
  await Promise.all(Array.from({ length: 246 }, (_, n) => patient.submit(text(n))));
  await Promise.all([1, 2, 3, 4].map((n) => hasty.ask(`Quick ${n}`)));
  await new Caller(hermes.url).ask("For the demo");

  await user.goTo("Tasks");
  await expect(user.button("All 251")).toBeVisible();
  await expect(page.getByText("4 outlasted the reply window")).toBeVisible();
  await expect(rows.nth(1)).toContainText(/to do app #[\da-f]{6}/);
  await expect(page.getByLabel("Outbound")).toHaveCount(0);

  await page.getByRole("searchbox").fill("uberprufung");
  await user.button("Queued 25").click();
  await expect(user.button("All 25")).toBeVisible();
  await expect(page.getByRole("img", { name: /^25 tasks, over the last/ })).toBeVisible();
  await expect(page.getByText("0 outlasted the reply window")).toBeVisible();
  await rows.first().getByRole("link").click();
  const reason = `${"Because. ".repeat(200)}Lighthouse`;
  await user.field("Your answer").fill(reason);
  await user.button("Reject").dblclick();
  await expect(page.getByText(reason).first()).toBeVisible();
  await expect(user.button("Retry")).toBeVisible();
  await page.reload();
  await page.getByRole("link", { name: "All tasks" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("uberprufung");
  await expect(user.button("Queued 24")).toHaveAttribute("aria-pressed", "true");

  await user.goTo("Tasks");
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await expect(user.button("All 251")).toBeVisible();
  await expect(page.getByRole("figure").first()).toContainText("Rejected");
  await expect(page.getByRole("figure").first()).not.toContainText("Failed");
  await page.getByRole("checkbox", { name: /Select all/ }).check();
  await expect(user.button("Cancel 249 tasks")).toBeVisible();
  await patient.submit("Came later");
  await expect(rows.first()).toContainText("Came later");
  await checkScreenOnAllDisplays(user, "monitor-selection");
  await user.button("Cancel 249 tasks").click();
  await expect(user.button("Cancelled 249")).toBeVisible();
  await expect(user.button("Queued 1")).toBeVisible();

  await page.getByRole("searchbox").fill("lighthouse");
  await expect(rows).toHaveCount(1);
  await rows.getByRole("link").click();
  await user.button("Retry").evaluate((button) => [button.click(), button.click()]);
  await expect(page.getByText("Queued as a retry")).toBeVisible();
  await user.visit("/tasks?agent=busy.eth");
  await expect(user.button("All 252")).toBeVisible();
  const actAs = async (name) => {
    await user.button(/^Acting as/).click();
    await page.getByRole("menu").getByText(name, { exact: true }).click();
  };
  await actAs("idle.busy.eth");
  await expect(user.button("All 0")).toBeVisible();
  await page.getByRole("combobox", { name: "Agent" }).selectOption("All agents");
  await expect(user.button("All 253")).toBeVisible();
  await actAs("busy.eth");
  await expect(user.button("All 252")).toBeVisible();
});
