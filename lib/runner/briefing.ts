import type { Agent } from "@/lib/client/agent";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import { fetchSettings, type Settings } from "@/lib/client/settings";
import { animaOf, animusOf } from "@/lib/client/texts/publish";
import { currentText } from "@/lib/client/texts/versions";
import type { Journal } from "./journal";
import type { Rules } from "./sealed/sealed-door";

/** The Anima, and in a biome the Animus too. They are read for each turn, so an edit needs no restart. */
export async function readInstructions(agent: Agent, biome: string | undefined): Promise<string> {
  const [anima, animus] = await Promise.all([
    animaOf(agent).versions(),
    biome ? animusOf(agent, biome).versions() : [],
  ]);
  const shared = currentText(animus, "The Animus");
  return [
    currentText(anima, "The Anima"),
    shared && `# The shared instructions of the biome ${biome}\n\n${shared}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Whom the runner may answer: as the console has it now, or else as it was last known. A block outranks `allowed`. */
export async function readRules(mailroom: Mailroom, journal: Journal, allowed: string[]): Promise<Rules> {
  const [policy, fetched] = await Promise.all([
    mailroom.policy(),
    fetchSettings(mailroom.link.session, mailroom.agent).catch(() => undefined),
  ]);
  const known = journal.get<Settings["peers"]>("facts", "standings");
  const peers = fetched?.peers ?? known ?? {};
  if (JSON.stringify(peers) !== JSON.stringify(known)) journal.put("facts", "standings", peers);
  const standings = new Map([
    ...allowed.map((name) => [name, "accepted"] as const),
    ...Object.entries(peers),
  ]);
  const accepted = [...standings].flatMap(([name, standing]) => (standing === "accepted" ? name : []));
  return { policy, accepted, standingOf: (name) => standings.get(name) };
}
