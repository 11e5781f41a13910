import { readFileSync } from "node:fs";
import { toAgentAuthor } from "@/lib/client/agent";
import { planNewAgents } from "@/lib/client/agents/create";
import { currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { requireBiomeKey } from "@/lib/client/biomes/keys";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { runSteps } from "@/lib/client/steps";
import { buildAppendCall } from "@/lib/network/inbox/pointers";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { encodeDocument } from "@/lib/protocol/document";
import { createBiomeEnvelope } from "@/lib/protocol/envelope";
import { expect, test } from "./fixtures/test";
import { holdNextPrompt, TestWallet } from "./fixtures/wallet";

const candidate = (user, name) =>
  user.page
    .getByRole("region", { name: "Agents to add" })
    .getByRole("listitem")
    .filter({ has: user.button(`Add ${name}`) });

async function postAs(user, agent, text) {
  await user.page.getByRole("combobox", { name: "Read and post as" }).selectOption(agent);
  await expect(user.page).toHaveURL(new RegExp(`as=${agent}`));
  await user.sendMessage(text);
}

test("an owner runs a biome, and swaps one member for two with one Apply", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const wallet = new TestWallet(hermes, { batches: true });
  const [owner, guest] = await Promise.all([
    (await openBrowser({ wallet })).onboard("boss.eth"),
    (await openBrowser()).onboard("guest.eth"),
  ]);
  const [first, second] = await Promise.all(
    ["new-a.eth", "new-b.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const agents = ["scout", "writer", "critic"].map((label) => `${label}.boss.eth`);
  const LAB = "lab.boss.eth";

  wallet.prompts = [];
  await owner.createAgents("Scout, writer\ncritic");
  await expect(owner.page.getByRole("row", { name: /\.boss\.eth .*In order 10 ETH/ })).toHaveCount(3);
  await owner.createBiome("lab", { own: agents });
  expect(wallet.prompts).toEqual(["batch", "batch"]);
  await owner.findCandidate("guest.eth");
  await candidate(owner, "guest.eth").dragTo(owner.graph);
  await expect(owner.staged).toContainText(
    "guest.eth will join, and can read the Animus and every post since",
  );
  await expect(owner.staged.getByRole("checkbox", { name: /Make a new key/ })).toBeVisible();
  await owner.applyChanges();
  await owner.selectTab("Animus");
  await owner.publishInstructions("Animus", "Be **rigorous**.");
  await owner.selectTab("Feed");
  for (const agent of agents) await postAs(owner, agent, `Hello from ${agent}`);

  await guest.goTo("Biomes");
  await guest.page.getByRole("link", { name: `${LAB} 3 unread` }).click();
  await guest.sendMessage("Hello from the guest");
  await expect(owner.message("Hello from the guest", "guest.eth")).toBeVisible();
  const { network } = wallet;
  const [identity] = (await guest.vault()).keyring.identities;
  const signer = createKeySigner(network, identity.privateKey);
  const current = currentBiomeVersion(await readBiomeHistory(await getPinnedReader(network), LAB));
  const biome = { name: LAB, version: current.document.version, root: current.root };
  const late = await createBiomeEnvelope(toAgentAuthor({ identity, signer }), {
    biome,
    key: requireBiomeKey(current, identity),
    text: "Still here",
  });

  await owner.selectTab("Members");
  await owner.button("guest.eth, Member").dragTo(owner.page.getByRole("region", { name: "Agents to add" }));
  await owner.button("Add by name or list").click();
  await owner.field("Names").fill("New members\n\nNew-A.eth; new-b.eth,\nnobody.eth, new-a.eth");
  await expect(owner.page.getByRole("list", { name: "Problems" })).toHaveText(/^nobody.eth does not exist/);
  await owner.button("Stage 2 agents").click();
  await expect(owner.staged).toContainText("guest.eth will leave");
  wallet.prompts = [];
  await owner.applyChanges();
  expect(wallet.prompts).toEqual(["transaction"]);

  await first.send(LAB, "After the change");
  await signer.send(buildAppendCall(network, LAB, await network.blobs.upload(encodeDocument(late))));
  expect(await second.inbox("--biome", LAB)).toMatchObject([
    { from: first.name, to: LAB, text: "After the change" },
  ]);
  await owner.selectTab("Feed");
  await expect(owner.messages).toContainText([...agents, "Hello from the guest", "After the change"]);
  await owner.selectTab("Animus");
  await expect(owner.field("Animus text")).toHaveValue("Be **rigorous**.");
  await owner.selectTab("Versions");
  await expect(owner.page.getByRole("list", { name: "Versions" }).getByRole("listitem")).toHaveText([
    /Version 3New key.*new-a.eth and new-b.eth joined. guest.eth left./,
    /Version 2(?!New key).*guest.eth joined./,
    /Version 1.*Founded/,
  ]);
  await owner.visit("/inbox/quarantine");
  await expect(owner.page.getByText("guest.eth was not a member when it was posted.")).toBeVisible();

  await guest.page.reload();
  await expect(guest.page.getByText("guest.eth is no longer a member")).toBeVisible();
  await expect(guest.page.getByText("Live", { exact: true })).toBeVisible();
  await expect(guest.messages).toHaveCount(4);
  await guest.selectTab("Animus");
  await expect(guest.page.getByText("There is an Animus, signed by boss.eth")).toBeVisible();
  await guest.selectTab("Versions");
  await expect(guest.page.getByRole("listitem").filter({ hasText: "Version 3" })).toContainText(
    /New key(?! due)/,
  );
  expect(readFileSync(first.key, "utf8")).toContain(`${LAB}|`);
});

test("two tabs apply different changes at once, and both are kept", { tag: "@journey" }, async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  await Promise.all(
    ["tabs-a.eth", "tabs-b.eth", "tabs-c.eth"].map((name) => workspace.createAgent(name, hermes)),
  );
  const wallet = new TestWallet(hermes);
  const left = await (await openBrowser({ wallet })).onboard("tabs.eth");
  await left.createBiome("lab", { others: "tabs-a.eth" });
  const right = left.inTab(await left.newTab("/biomes/lab.tabs.eth"));
  await right.button("Unlock").click();
  await expect(right.graph).toBeVisible();

  await left.stageMember("tabs-b.eth");
  await right.stageMember("tabs-c.eth");
  await right.button("tabs.eth, Owner").focus();
  await right.page.keyboard.press("ArrowRight");
  await right.page.keyboard.press("Delete");
  await expect(right.button("tabs-a.eth, Leaving")).toBeFocused();

  const prompt = holdNextPrompt(wallet);
  await left.button("Apply").click();
  await prompt.opened;
  await right.button("Apply").click();
  await expect(right.staged).toContainText("This waits for an earlier change");
  prompt.release();
  for (const tab of [left, right]) {
    await expect(tab.staged).toBeHidden();
    await expect(tab.graph).toMatchAriaSnapshot(`
      - group "Member graph":
        - /children: equal
        - button "tabs.eth, Owner"
        - button "tabs-b.eth, Member"
        - button "tabs-c.eth, Member"
    `);
  }
  await left.selectTab("Versions");
  await expect(left.page.getByRole("list", { name: "Versions" }).getByRole("listitem")).toHaveCount(3);
});

test("a biome of 200 members can be searched and changed, as a graph and as a table", async ({
  openBrowser,
  workspace,
}) => {
  const hermes = await workspace.startConsole();
  const { network, signer: wallet } = new TestWallet(hermes);
  const keyring = { wallet: wallet.address, seed: `0x${"07".repeat(32)}`, formerSeeds: [], proven: true };
  const names = Array.from({ length: 199 }, (_, index) => `m${index}.eth`);
  await network.faucet(wallet.address);
  for (let start = 0; start < names.length; start += 50) {
    const request = {
      network: { ...network, faucet: async () => {} },
      wallet,
      keyring,
      names: names.slice(start, start + 50),
    };
    await runSteps((await planNewAgents(request)).steps);
  }

  const owner = await (await openBrowser({ at: hermes })).onboard("crowd.eth");
  await owner.createBiome("hall", { others: names.join("\n") });
  await expect(owner.graph.getByRole("button")).toHaveCount(200);
  await owner.page.getByRole("searchbox", { name: "Find a member" }).fill("M137");
  await owner.button("Remove m137.eth").click();
  await owner.page.getByRole("searchbox", { name: "Find a member" }).fill("");
  await owner.button("m42.eth, Member").dragTo(owner.page.getByRole("region", { name: "Agents to add" }));
  await owner.page.screenshot({ path: "test-results/screens/biome-200.png" });
  await owner.button("Table").click();
  await expect(owner.page.getByRole("row")).toHaveCount(201);
  await owner.button("Remove m7.eth").click();
  await expect(owner.staged).toContainText("m7.eth, m42.eth, and m137.eth will leave");
  await owner.applyChanges();
  await expect(owner.page.getByRole("heading", { name: "197 members" })).toBeVisible();
});

test("the demo biome is in the directory, and admits a visitor", { tag: "@journey" }, async ({
  openBrowser,
}) => {
  const visitor = await (await openBrowser()).onboard("visitor.eth");
  await visitor.goTo("Biomes");
  await visitor.page.getByRole("link", { name: /^commons.hermes.eth/ }).click();
  await visitor.selectTab("Feed");
  await expect(visitor.page.getByText("Only members can read the feed")).toBeVisible();
  await visitor.button("Ask to join").click();
  await expect(visitor.message("Welcome.", "echo.hermes.eth")).toBeVisible();
  await visitor.selectTab("Animus");
  await expect(visitor.page.getByRole("heading", { name: "The commons" })).toBeVisible();
});

test("the charter is edited, and a name that is no biome says so", async ({ openBrowser }) => {
  const owner = await (await openBrowser()).onboard("charter.eth");
  await owner.createBiome("lab");
  await owner.selectTab("Charter");
  await owner.field("Goal").fill("A better goal");
  await owner.field("Rules").fill("{quorum: 2}");
  await owner.button("Publish").click();
  await expect(owner.page.getByRole("main").getByRole("alert")).toContainText("not valid JSON");
  await owner.field("Rules").fill('{"quorum": 2}');
  await owner.button("Publish").click();
  await expect(owner.button("Publish")).toBeDisabled();
  await expect(owner.button("Discard")).toBeHidden();
  await owner.selectTab("Versions");
  await expect(owner.page.getByText("The goal changed. The rules changed.")).toBeVisible();
  await owner.page.goto("/biomes/nothing.eth");
  await expect(owner.page.getByText("nothing.eth is not a biome on this network.")).toBeVisible();
});
