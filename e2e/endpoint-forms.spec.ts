import { saying, scriptedPeer } from "@/lib/a2a/outbound/peer.fixture";
import { BOT_TOKEN } from "@/lib/server/notifications/chat.fixture";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";

/** Calls an agent's routes without the page's knowledge, as another device would. */
async function otherDeviceApi({ page }, name) {
  const request = await page.waitForRequest((each) => each.url().includes("/api/tasks/standings"));
  const { authorization } = request.headers();
  return async (route, method = "GET", json?) => {
    const url = new URL(`/api/agents/${name}/${route}`, page.url());
    const response = await fetch(url, { method, headers: { authorization }, body: JSON.stringify(json) });
    expect(response.status).toBe(200);
    return response.json();
  };
}

test("the A2A tab keeps what was typed, saves only that, and the audit log says what and who", async ({
  openBrowser,
}) => {
  const user = await (await openBrowser()).onboard("forms.eth");
  const { page } = user;
  const first = await user.createToken("forms.eth", "Büro");
  const other = await otherDeviceApi(user, "forms.eth");
  await other("home", "PUT", { service: "slack", chat: "C1", token: BOT_TOKEN });
  await page.reload();

  await user.field("Description").fill("Sells maps.");
  await user.button("Add a skill").click();
  await user.field("Skill").fill("Find a map");
  await user.button("Off").click();
  await user.field("Channel id").fill("C2");
  await user.button("Create a token").click();
  await user.field("Label").fill("Büro");
  await page.mouse.click(5, 5);
  await user.field("Description").focus();
  await user.selectTab("Keys");
  await expect(page.getByRole("tab", { name: "Keys" })).toHaveCSS("outline-style", "none");
  await page.keyboard.press("ArrowLeft");
  await expect(page.locator("[role=tab]:focus")).toHaveCSS("outline-style", "solid");
  await page.screenshot({ path: "test-results/screens/tab-focus.png" });
  await user.selectTab("A2A");
  await page.reload();
  await expect(user.field("Description")).toHaveValue("Sells maps.");
  await user.button("Save the rules").scrollIntoViewIfNeeded();
  await checkScreenOnAllDisplays(user, "a2a-drafts");

  const skills = [{ id: "route", name: "Plan a route", description: "", tags: [] }];
  await other("endpoint", "PATCH", { name: "The shop", skills, turnsPerContext: 7 });
  await other("home", "PATCH", { exchanges: false });
  for (const what of ["card", "rules", "channel"]) await user.button(`Save the ${what}`).dblclick();
  await expect(page.getByText(/^(Not saved yet|Saving)$/)).toHaveCount(0);
  expect((await other("endpoint")).settings).toMatchObject({
    name: "The shop",
    description: "Sells maps.",
    skills: [{ id: "route" }, { id: "find-a-map" }],
    inbound: "off",
    turnsPerContext: 7,
  });
  expect((await other("home")).channel).toEqual({ service: "slack", chat: "C2", exchanges: false });

  await user.button("Create a token").click();
  await expect(user.field("Label")).toHaveValue("Büro");
  await user.button("Create").dblclick();
  await expect(user.dialog.getByText(/^hct_/)).toBeVisible();
  await page.mouse.click(5, 5);
  await user.button("Done").click();
  const { tokens } = await other("endpoint");
  expect(tokens).toHaveLength(2);
  const name = `Büro #${tokens[0].id.slice(-6)}`;
  await user.button(`Revoke ${name}`).click();
  await user.button("Revoke", user.dialog).click();
  await expect(user.dialog).toBeHidden();
  expect((await first.call("ListTasks", {})).status).toBe(401);

  await user.visit("/settings?tab=audit&agent=forms.eth");
  const entries = page.getByRole("list", { name: "Audit log" }).getByRole("listitem");
  await expect(entries.first()).toContainText(new RegExp(`Refused.*has been revoked.*${name}`));
  await expect(entries.filter({ hasText: "Inbound guard: filter → off." })).toContainText(/operator 0x/);
  await expect(entries.filter({ hasText: "Chat: “C1” → “C2”." })).toHaveCount(1);
  await checkScreenOnAllDisplays(user, "audit-changes");
});

test("a peer's forms keep what was typed, show their errors in view, and send a task once", {
  tag: "@journey",
}, async ({ openBrowser }) => {
  const peer = await scriptedPeer({ SendMessage: () => ({ task: saying("completed", "Sunny") }) });
  const user = await (await openBrowser({ viewport: { width: 1280, height: 480 } })).onboard("sender.eth");
  const { page } = user;
  await user.goTo("Peers");
  const other = await otherDeviceApi(user, "sender.eth");
  await user.upload("Import config.yaml", {
    name: "key.json",
    mimeType: "text/plain",
    buffer: Buffer.from("{}"),
  });
  await expect(user.dialog.getByRole("alert")).toContainText("The file lists no peers");
  await page.keyboard.press("Escape");

  await user.button("Add a peer").click();
  await user.field("URL or ENS name").fill("john smith");
  await user.field("Name").fill("weather");
  await user.button("Add").click();
  await expect(user.dialog.getByRole("alert")).toBeInViewport({ ratio: 1 });
  await user.field("URL or ENS name").fill(peer.url);
  await page.mouse.click(5, 5);
  await page.reload();
  await user.button("Add a peer").click();
  await expect(user.field("Name")).toHaveValue("weather");
  await page.route("**/peers", (route) => route.fulfill({ status: 503, json: { error: "Try later." } }), {
    times: 1,
  });
  await user.field("Name").press("Enter");
  await expect(user.dialog.getByText("Try later.")).toBeInViewport({ ratio: 1 });
  await page.screenshot({ path: "test-results/screens/peer-error.png" });
  await user.button("Add").click();

  await user.button("Edit").click();
  await user.field("Description").fill("Forecasts");
  await other("peers", "PATCH", { name: "weather", timeout: 90 });
  await user.button("Save").click();
  await expect(user.dialog).toBeHidden();
  expect(await other("peers")).toMatchObject([{ description: "Forecasts", timeout: 90 }]);

  // The first answer is lost on its way back, after the console has taken the task.
  await page.route("**/calls", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await user.button("Send a task").click();
  await user.field("Task").fill("Oslo?");
  await user.button("Send").click();
  await expect(user.dialog.getByRole("alert")).toContainText("No console answers");
  await page.reload();
  await user.button("Send a task").click();
  await expect(user.field("Task")).toHaveValue("Oslo?");
  await user.button("Send").evaluate((button) => [button.click(), button.click()]);
  await expect(page.getByRole("list", { name: "Conversation" })).toContainText("Sunny");
  expect([peer.calls("SendMessage").length, (await other("calls")).length]).toEqual([1, 1]);
  user.allowErrors(/status of 503|ERR_FAILED/);
});
