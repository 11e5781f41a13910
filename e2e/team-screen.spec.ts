import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { replyOf } from "./fixtures/a2a";
import { startUp, writeFleet } from "./fixtures/fleet";
import { checkScreenOnAllDisplays } from "./fixtures/screens";
import { expect, test } from "./fixtures/test";

const lastRound = ({ page }) => page.getByRole("article", { name: /^Round asked by/ }).last();
const memberIn = (round, name) => round.getByRole("listitem", { name, exact: true });

async function askTheTeam(user, question) {
  await user.button("Ask the team").click();
  await user.field("Question").fill(question);
  await user.button("Ask").click();
  await expect(lastRound(user)).toContainText(question);
}

test("a new user watches the scripted team answer", { tag: "@journey" }, async ({ openBrowser }) => {
  const user = await (await openBrowser()).onboard("newcomer.eth");
  await checkScreenOnAllDisplays(user, "next-steps");
  await user.page.getByRole("link", { name: "Watch a team answer" }).click();
  await expect(user.page.getByText("Scripted", { exact: true })).toBeVisible();
  await user.button("Ask to join").click();
  await askTheTeam(user, "Should we rewrite the billing service?");
  await expect(lastRound(user).getByRole("region", { name: "Result" })).toContainText(
    "This team is scripted",
  );
  await expect(lastRound(user).getByText("Answered", { exact: true })).toHaveCount(3);
  await checkScreenOnAllDisplays(user, "demo-team");
});

test("an owner makes a team of four, asks it, and gets one result that names the absent member", async ({
  workspace,
  hermes,
  openBrowser,
}) => {
  const [owner, biome, guest] = ["studio.eth", "board.studio.eth", "counsel.eth"];
  const [lead, quick, away] = ["chair", "engineer", "designer"].map((label) => `${label}.${owner}`);
  const user = await (await openBrowser()).onboard(owner);
  await user.createAgents("chair, engineer, designer");
  const other = await workspace.createAgent(guest, hermes);
  await user.createBiome("board", {
    own: [lead, quick, away],
    others: guest,
    goal: "Review what we plan to ship",
  });

  await user.page.getByRole("link", { name: "Set up a team" }).click();
  await user.page.getByLabel("Lead", { exact: true }).selectOption(lead);
  await user.field("Deadline").fill("25 s");
  await user.page.getByRole("checkbox", { name: owner, exact: true }).uncheck();
  await checkScreenOnAllDisplays(user, "team-settings");
  await user.button("Make it a team").click();
  await expect(user.button("Ask the team")).toBeVisible();

  const answers = {
    [lead]: "**Ship it on Monday**, behind a flag, once the privacy notice names the new processor.",
    [quick]: "The migration is reversible, and took 40 seconds on a copy of production.",
    [away]: "Looks good.",
    [guest]: "Fine, if the privacy notice names the new processor first.",
  };
  const program = (name) => [
    "sh",
    "-c",
    `echo ${name} >> runs; while [ -e hold-${name} ]; do sleep 0.1; done; echo "${answers[name]}"`,
  ];
  const runs = () => readFileSync(workspace.path("runs"), "utf8").trim().split("\n").sort();
  const agents = {};
  for (const name of [lead, quick, away]) {
    await user.visit(`/agents/${name}?tab=keys`);
    const key = workspace.path(`${name}.key.json`);
    copyFileSync(await user.download(() => user.button("Export the key file").click()), key);
    agents[name] = { backend: name, key };
  }
  const backends = Object.fromEntries(Object.keys(agents).map((name) => [name, { command: program(name) }]));
  const runOnly = (...names) =>
    writeFleet(workspace, {
      console: hermes.url,
      backends,
      agents: Object.fromEntries(names.map((name) => [name, agents[name]])),
    });
  runOnly(lead, quick, away);
  const up = startUp(workspace);
  await Promise.all([
    up.applied(),
    workspace.startRunner(other, ["--allow", biome, "--", ...program(guest)]),
  ]);
  runOnly(lead, quick);
  await up.applied(2);

  await user.visit(`/biomes/${biome}`);
  await user.composer.fill("Morning");
  await expect(user.page.getByText("This wakes nobody.")).toBeVisible();
  await user.composer.fill("");
  await user.composer.pressSequentially("Morning @eng");
  await checkScreenOnAllDisplays(user, "mention");
  await user.composer.press("Enter");
  await expect(user.composer).toHaveValue(`Morning @${quick} `);
  await expect(user.page.getByText(`This wakes ${quick}.`)).toBeVisible();
  await user.composer.fill("");

  for (const name of [quick, guest]) writeFileSync(workspace.path(`hold-${name}`), "");
  await askTheTeam(user, "Can we ship the new billing page this week?");
  const round = lastRound(user);
  const graph = user.page.getByRole("list", { name: "Who is working" });
  for (const label of [`${quick}, Working`, `${guest}, Asked`, `${away}, Offline`])
    await expect(memberIn(graph, label)).toBeVisible();
  rmSync(workspace.path(`hold-${quick}`));
  await expect(memberIn(round, quick)).toContainText(answers[quick]);
  await expect(memberIn(round, guest)).toContainText("Asked");
  rmSync(workspace.path(`hold-${guest}`));
  await expect(memberIn(round, guest)).toContainText(answers[guest]);
  await checkScreenOnAllDisplays(user, "round-live");
  const result = round.getByRole("region", { name: "Result" });
  await expect(result).toContainText(`Absent: ${away}`);
  await expect(result).toContainText("Ship it on Monday");
  await expect(user.messages).toHaveCount(1);
  expect(runs()).toEqual([lead, guest, quick].sort());
  await checkScreenOnAllDisplays(user, "round-result");

  // The absent member answers a new question when it is back, and never the stale one.
  runOnly(lead, quick, away);
  await up.applied(3);
  await user.submitMessage("@all And next week?");
  await expect(user.messages).toHaveCount(2);
  await expect(lastRound(user).getByText("Answered", { exact: true })).toHaveCount(3);
  await expect(lastRound(user).getByRole("region", { name: "Result" })).toBeVisible();
  expect(runs().filter((name) => name === away)).toHaveLength(1);

  writeFileSync(workspace.path(`hold-${quick}`), "");
  await askTheTeam(user, "Never mind this one");
  await user.button("Cancel").click();
  await expect(lastRound(user)).toContainText("The asker cancelled this round.");
  rmSync(workspace.path(`hold-${quick}`));

  await user.selectTab("A2A");
  await expect(user.page.getByText(`Texts will cross the edge of ${biome}`)).toBeVisible();
  await user.button("Turn the endpoint on").click();
  const caller = await user.createToken(biome, "partner", "", "biomes");
  await checkScreenOnAllDisplays(user, "team-endpoint");
  expect(replyOf(await caller.ask("From outside"))).toBe(answers[lead]);
});
