// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how a fleet file names a variable
import { readdirSync, readFileSync } from "node:fs";
import { readAgentRecords } from "@/lib/network/ens/records";
import { startModel } from "@/lib/runner/backends/chat/model.fixture";
import { startUp, writeFleet } from "./fixtures/fleet";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";
import { TestWallet } from "./fixtures/wallet";
import { readAllFiles } from "./fixtures/workspace";

const API_KEY = "sk-only-on-the-paired-machine";
const LABELS = ["ant", "bee", "cat", "doe", "elk"];

test("a paired machine runs five new agents on a model, through a rotation and a retirement", async ({
  openBrowser,
  workspace,
  hermes,
}) => {
  const model = await startModel(({ messages }) => ({
    content: `${messages[0].content} You said ${messages.at(-1).content.split("\n").at(-1)}`,
  }));
  writeFleet(workspace, {
    console: hermes.url,
    backends: {
      llama: { openai: model.url, model: "m", apiKey: "${MODEL_KEY}" },
      script: { command: ["tail", "-n", "1", "--quiet"] },
    },
    agents: { "resident.eth": { backend: "script" } },
  });
  const up = startUp(workspace, ["--pair"], { MODEL_KEY: API_KEY });
  const wallet = new TestWallet(hermes);
  const [user] = await Promise.all([(await openBrowser({ wallet })).onboard("zoo.eth"), up.applied()]);
  const { page } = user;
  const [, link, code] = /^(http\S+)\nCode: (.*)$/m.exec(up.output.stdout);
  await page.goto(link);
  await page.evaluate(() => {
    window.clicks = 0;
    document.addEventListener("click", ({ detail }) => detail > 0 && window.clicks++, true);
  });
  await expect(user.dialog).toContainText(code);
  await checkScreenOnAllDisplays(user, "pair");
  await user.button("Pair").click();
  await expect(page.getByText("It offers llama and script.")).toBeVisible();
  expect(page.url()).not.toContain("#");

  await user.goTo("Agents");
  await user.button("Create agents").click();
  await user.field("Names").fill(LABELS.join(", "));
  await user.field("Anima").fill("Be wild.");
  await page.getByRole("combobox", { name: "Run on" }).selectOption({ index: 1 });
  await checkScreenOnAllDisplays(user, "new-agents");
  await user.button("Create 5 agents").click();
  await expect(user.dialog).toBeHidden();
  async function ask(name, text, answer = `Be wild. You said ${text}`) {
    await user.composer.fill(text);
    await user.composer.press("Enter");
    await expect(user.message(answer, name)).toBeVisible();
  }
  async function open(name) {
    await user.goTo("Agents");
    await page.getByRole("table").getByRole("link", { name }).click();
  }
  for (const label of LABELS) {
    await open(`${label}.zoo.eth`);
    await ask(`${label}.zoo.eth`, `hello ${label}`);
  }
  // Choosing from the list takes a person two more.
  expect((await page.evaluate(() => window.clicks)) + 2).toBeLessThanOrEqual(20);
  await expect(page.getByRole("list", { name: "Recent turns" })).toContainText(/hello elk.*Completed/);
  await checkScreenOnAllDisplays(user, "agent-overview");

  await test.step("a rotated agent answers again by itself, and so does one of the file's own", async () => {
    for (const [name, answer] of [["elk.zoo.eth"], ["resident.eth", "once more"]]) {
      await user.visit(`/agents/${name}?tab=keys`);
      await user.button("Rotate the keys").click();
      await expect(user.dialog).toContainText("The new key goes to");
      await user.button("Rotate").click();
      await expect(user.dialog).toBeHidden();
      await user.selectTab("Overview");
      await ask(name, "once more", answer);
    }
  });

  await test.step("no key, command line or API key has left either side in the clear", async () => {
    const { identities } = (await user.vault()).keyring;
    const keys = identities.flatMap(({ privateKey, keys }) => [privateKey.slice(2), keys.secretKey]);
    const sent = user.requests.map((request) => `${request.url().split("#")[0]} ${request.postData()}`);
    const seen = [readAllFiles(hermes.data), ...sent].join();
    expect(keys).toHaveLength(14);
    for (const secret of [...keys, API_KEY, "--quiet", model.url, link.split("#")[1]])
      expect(seen.includes(secret)).toBe(false);
  });

  await test.step("Retire stops an agent and clears its name, and a second device reads its past", async () => {
    const caller = await user.createToken("ant.zoo.eth", "Partner");
    await user.createBiome("den", { own: ["ant.zoo.eth"] });
    await user.visit("/agents/ant.zoo.eth");
    await user.button("Retire this agent").click();
    await expect(user.dialog).toContainText("It is removed from den.zoo.eth");
    await checkScreenOnAllDisplays(user, "retire");
    user.allowErrors(/status of 401/);
    await user.button("Retire").click();
    await expect(page.getByText("Retired", { exact: true })).toBeVisible();
    expect(await readAgentRecords(wallet.network, "ant.zoo.eth")).toEqual({});
    expect((await caller.call("ListTasks", {})).ok).toBe(false);
    await user.visit("/biomes/den.zoo.eth?tab=members");
    await expect(user.graph.getByRole("button")).toHaveText([/zoo/]);

    const second = await openBrowser({ wallet });
    await second.unlock();
    await second.goTo("Agents");
    await expect(second.page.getByRole("row", { name: /llama on/ })).toHaveCount(4);
    await expect(second.page.getByRole("row", { name: /resident.eth.*script on/ })).toBeVisible();
    await checkScreenOnAllDisplays(second, "agents-on-machine");
    await second.page.getByRole("list", { name: "Retired agents" }).getByRole("link").click();
    await expect(second.page.getByText("You said hello ant")).toBeVisible();
    await checkScreenOnAllDisplays(second, "retired");
    await second.context.close();
  });

  await test.step("Unpair stops the assigned agents and deletes their keys", async () => {
    await user.visit("/settings?tab=machines");
    await expect(page.getByRole("list", { name: /^Agents on/ }).getByRole("listitem")).toHaveCount(5);
    await checkScreenOnAllDisplays(user, "machines");
    await user.button("Unpair").click();
    await expect(user.dialog.getByRole("checkbox", { name: /Rotate the keys of/ })).toBeVisible();
    await user.button("Unpair", user.dialog).click();
    await up.says("This machine has been unpaired");
    const left = readdirSync(workspace.path(".hermes"), { recursive: true }).filter((path) =>
      path.endsWith(".key.json"),
    );
    expect(left).toEqual(["resident.eth.key.json"]);
    expect(JSON.parse(readFileSync(workspace.path(`.hermes/${left[0]}`), "utf8")).formerKeys).toHaveLength(1);
  });
});
