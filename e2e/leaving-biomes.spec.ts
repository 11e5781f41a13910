import { newBiome, seenBy } from "@/lib/client/agents.fixture";
import { clickTwice } from "./fixtures/browser-user";
import { createAgentInProcess } from "./fixtures/in-process-agent";
import { checkScreen, DISPLAYS } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";
import { DECLINED, holdNextPrompt, TestWallet } from "./fixtures/wallet";

const link = ({ page }, name) => page.getByRole("link", { name });
const region = ({ page }, name) => page.getByRole("region", { name, exact: true });

test("a biome is declined, taken back and left, and its owner removes the member in a click", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const [owner, guest] = await Promise.all([
    (await openBrowser()).onboard("inviter.eth"),
    (await openBrowser({ wallet })).onboard("invited.eth"),
  ]);
  const LAB = "lab.inviter.eth";
  const REQUEST = `invited.eth asks to be removed from ${LAB}.`;
  await owner.createBiome("lab", { others: "invited.eth" });
  await owner.selectTab("Feed");
  await owner.sendMessage("Welcome in");
  await guest.goTo("Biomes");
  await expect(region(guest, "Invitations")).toContainText(`${LAB} 1 unread`);
  await expect(region(guest, "Your biomes")).toContainText("No biomes yet");
  await checkScreen(guest, "invitation");
  await guest.goTo("Overview");
  await expect(region(guest, "Needs you").getByRole("listitem")).toHaveText([/^All clear/]);
  await guest.goTo("Biomes");
  await guest.button("Decline").click();
  await expect(link(guest, LAB)).toHaveCount(0);
  await expect(owner.page.getByText(REQUEST)).toBeVisible();

  const second = await openBrowser({ wallet, ...DISPLAYS.dark });
  await second.context.route("**/api/agents/*/settings", (route) => route.fulfill({ status: 503, json: {} }));
  await second.unlock();
  await second.goTo("Inbox");
  await expect(second.page.getByRole("heading", { name: "Conversations could not be loaded" })).toBeVisible();
  await checkScreen(second, "inbox-not-loaded");
  await second.context.unrouteAll({ behavior: "wait" });
  await second.goTo("Biomes");
  await second.button("Show 1 biome that you left").click();
  await expect(second.page.getByText("inviter.eth has been asked to remove it.")).toBeVisible();
  await checkScreen(second, "biome-left");
  await second.button("Undo").click();
  await expect(owner.page.getByText(REQUEST)).toBeHidden();
  await second.button("Accept").click();
  await region(second, "Your biomes").getByRole("link", { name: LAB }).click();
  await second.composer.fill("Never sent");
  await second.button("Leave").click();
  await checkScreen(second, "leave-dialog");
  await second.button("Leave the biome").click();
  await expect(second.messages).toHaveCount(0);

  await owner.goTo("Overview");
  await expect(region(owner, "Needs you").getByRole("listitem")).toHaveText([`${REQUEST}Remove`]);
  await owner.button("Remove").click();
  await expect(owner.page.getByText(REQUEST)).toBeHidden();
  await expect(second.page.getByText("It is no longer on the list of members.")).toBeVisible();
  await second.button("Undo").click();
  await expect(second.message("Welcome in")).toBeVisible();
  await expect(second.field("Unsent text")).toHaveValue("Never sent");
  await checkScreen(second, "removed-member");
  await second.goTo("Biomes");
  await expect(region(second, "Former biomes")).toContainText(LAB);
  await expect(region(second, "Your biomes")).toContainText("No biomes yet");
  second.allowErrors(/503/);
});

test("a biome is left at once while the wallet waits, and a request that it declines is not shown as sent", async ({
  openBrowser,
  hermes,
}) => {
  const wallet = new TestWallet(hermes);
  const [user, owner] = await Promise.all([
    (await openBrowser({ wallet })).onboard("slow-hand.eth", { walletSigns: true }),
    createAgentInProcess(hermes, "host.eth"),
  ]);
  const biome = await newBiome(owner, [{ name: "slow-hand.eth" }], "lab.host.eth");
  await biome.post(owner, "Come in");
  await user.goTo("Biomes");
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
