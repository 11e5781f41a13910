import { saying, scriptedPeer } from "@/lib/a2a/outbound/peer.fixture";
import { BOT_TOKEN } from "@/lib/server/notifications/chat.fixture";
import { inspectEachLook } from "./fixtures/each-look";
import { expect, test } from "./fixtures/test";

/** Calls an agent's routes behind the page's back, as another device would. */
async function otherDevice({ page }, name) {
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
  visit,
}) => {
  const person = await (await visit()).arrive("forms.eth");
  const { page } = person;
  const first = await person.createToken("forms.eth", "Büro");
  const other = await otherDevice(person, "forms.eth");
  await other("home", "PUT", { service: "slack", chat: "C1", token: BOT_TOKEN });
  await page.reload();

  await person.field("Description").fill("Sells maps.");
  await person.button("Add a skill").click();
  await person.field("Skill").fill("Find a map");
  await person.button("Off").click();
  await person.field("Channel id").fill("C2");
  await person.button("Create a token").click();
  await person.field("Label").fill("Büro");
  await page.mouse.click(5, 5);
  await person.field("Description").focus();
  await person.tab("Keys");
  await expect(page.getByRole("tab", { name: "Keys" })).toHaveCSS("outline-style", "none");
  await page.keyboard.press("ArrowLeft");
  await expect(page.locator("[role=tab]:focus")).toHaveCSS("outline-style", "solid");
  await page.screenshot({ path: "test-results/screens/tab-focus.png" });
  await person.tab("A2A");
  await page.reload();
  await expect(person.field("Description")).toHaveValue("Sells maps.");
  await person.button("Save the rules").scrollIntoViewIfNeeded();
  await inspectEachLook(person, "a2a-drafts");

  const skills = [{ id: "route", name: "Plan a route", description: "", tags: [] }];
  await other("endpoint", "PATCH", { name: "The shop", skills, turnsPerContext: 7 });
  await other("home", "PATCH", { exchanges: false });
  for (const what of ["card", "rules", "channel"]) await person.button(`Save the ${what}`).dblclick();
  await expect(page.getByText(/^(Not saved yet|Saving)$/)).toHaveCount(0);
  expect((await other("endpoint")).settings).toMatchObject({
    name: "The shop",
    description: "Sells maps.",
    skills: [{ id: "route" }, { id: "find-a-map" }],
    inbound: "off",
    turnsPerContext: 7,
  });
  expect((await other("home")).channel).toEqual({ service: "slack", chat: "C2", exchanges: false });

  await person.button("Create a token").click();
  await expect(person.field("Label")).toHaveValue("Büro");
  await person.button("Create").dblclick();
  await expect(person.dialog.getByText(/^hct_/)).toBeVisible();
  await page.mouse.click(5, 5);
  await person.button("Done").click();
  const { tokens } = await other("endpoint");
  expect(tokens).toHaveLength(2);
  const name = `Büro #${tokens[0].id.slice(-6)}`;
  await person.button(`Revoke ${name}`).click();
  await person.button("Revoke", person.dialog).click();
  await expect(person.dialog).toBeHidden();
  expect((await first.call("ListTasks", {})).status).toBe(401);

  await page.goto("/settings?tab=audit&agent=forms.eth");
  const entries = page.getByRole("list", { name: "Audit log" }).getByRole("listitem");
  await expect(entries.first()).toContainText(new RegExp(`Refused.*has been revoked.*${name}`));
  await expect(entries.filter({ hasText: "Inbound guard: filter → off." })).toContainText(/operator 0x/);
  await expect(entries.filter({ hasText: "Chat: “C1” → “C2”." })).toHaveCount(1);
  await inspectEachLook(person, "audit-changes");
});

test("a peer's forms keep what was typed, show their errors in view, and send a task once", {
  tag: "@journey",
}, async ({ visit }) => {
  const peer = await scriptedPeer({ SendMessage: () => ({ task: saying("completed", "Sunny") }) });
  const person = await (await visit({ viewport: { width: 1280, height: 480 } })).arrive("sender.eth");
  const { page } = person;
  await person.go("Peers");
  const other = await otherDevice(person, "sender.eth");
  await person.upload("Import config.yaml", {
    name: "key.json",
    mimeType: "text/plain",
    buffer: Buffer.from("{}"),
  });
  await expect(person.dialog.getByRole("alert")).toContainText("The file lists no peers");
  await page.keyboard.press("Escape");

  await person.button("Add a peer").click();
  await person.field("URL or ENS name").fill("john smith");
  await person.field("Name").fill("weather");
  await person.button("Add").click();
  await expect(person.dialog.getByRole("alert")).toBeInViewport({ ratio: 1 });
  await person.field("URL or ENS name").fill(peer.url);
  await page.mouse.click(5, 5);
  await page.reload();
  await person.button("Add a peer").click();
  await expect(person.field("Name")).toHaveValue("weather");
  await page.route("**/peers", (route) => route.fulfill({ status: 503, json: { error: "Try later." } }), {
    times: 1,
  });
  await person.field("Name").press("Enter");
  await expect(person.dialog.getByText("Try later.")).toBeInViewport({ ratio: 1 });
  await page.screenshot({ path: "test-results/screens/peer-error.png" });
  await person.button("Add").click();

  await person.button("Edit").click();
  await person.field("Description").fill("Forecasts");
  await other("peers", "PATCH", { name: "weather", timeout: 90 });
  await person.button("Save").click();
  await expect(person.dialog).toBeHidden();
  expect(await other("peers")).toMatchObject([{ description: "Forecasts", timeout: 90 }]);

  // The first answer is lost on its way back, after the console has taken the task.
  await page.route("**/calls", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await person.button("Send a task").click();
  await person.field("Task").fill("Oslo?");
  await person.button("Send").click();
  await expect(person.dialog.getByRole("alert")).toContainText("No console answers");
  await page.reload();
  await person.button("Send a task").click();
  await expect(person.field("Task")).toHaveValue("Oslo?");
  await person.button("Send").evaluate((button) => [button.click(), button.click()]);
  await expect(page.getByRole("list", { name: "Conversation" })).toContainText("Sunny");
  expect([peer.calls("SendMessage").length, (await other("calls")).length]).toEqual([1, 1]);
  person.problems = person.problems.filter((problem) => !/status of 503|ERR_FAILED/.test(problem));
});
