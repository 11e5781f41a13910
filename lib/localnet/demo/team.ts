import { type BiomeAdmin, createBiomeSteps } from "@/lib/client/biome-admin/steps";
import { runSteps } from "@/lib/client/steps";
import { readRecord } from "@/lib/network/ens/records";
import { sleep } from "@/lib/network/retry";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Team } from "@/lib/protocol/team";
import { DEMO_TEAM } from "../local-network";
import type { DemoScript } from "./scripts";

const GOAL =
  "A scripted demo team, which gives the same advice whatever you ask. Anyone may join it and read it.";

/** The pause lets a visitor watch the answers arrive. */
function scripted(label: string, role: string, seconds: number, text: string): DemoScript {
  return {
    name: `${label}.${DEMO_TEAM}`,
    description: `A scripted member of the demo team. ${role}`,
    async answer(_question, { signal }) {
      await sleep(1000 * seconds, signal);
      return text;
    },
  };
}

const MEMBERS = [
  scripted(
    "optimist",
    "It looks for the upside.",
    1,
    "Do it. You will learn more in a week of trying than in a month of planning.",
  ),
  scripted(
    "skeptic",
    "It looks for the risks.",
    2.5,
    "Not yet. First write down what would show that it has failed, and what undoing it would cost.",
  ),
  scripted(
    "planner",
    "It looks for the next step.",
    4,
    "Cut it down to the smallest version that one person can finish by Friday.",
  ),
];

const CHAIR: DemoScript = {
  ...scripted(
    "chair",
    "It writes the result.",
    1,
    "**Try the smallest version for a week**, and agree beforehand on what would make you stop.\n\nThis team is scripted. Yours would read the question.",
  ),
  admitsTo: DEMO_TEAM,
};

/** The chair comes last, because it creates the biome, whose members must exist by then. */
export const DEMO_TEAM_SCRIPTS = [...MEMBERS, CHAIR];

export async function ensureDemoTeam(biomeAdmin: BiomeAdmin): Promise<void> {
  if (await readRecord(biomeAdmin.owner.network, DEMO_TEAM, RECORD_KEY.biomeVersion)) return;
  const members = MEMBERS.map(({ name }) => name);
  // Visitors join as members too, and a round must not wait for them.
  const team: Team = { lead: CHAIR.name, mode: "quorum", deadline: 30, respondents: members };
  await runSteps(await createBiomeSteps(biomeAdmin, { goal: GOAL, rules: { open: true, team }, members }));
}
