import type { Agent } from "@/lib/client/agent";
import { waitAtMost } from "@/lib/client/sync/patience";
import { animaOf, animusOf } from "@/lib/client/texts/publish";
import { currentText } from "@/lib/client/texts/versions";
import { mayPass } from "@/lib/network/errors";

/** Reads the Anima, and in a biome the Animus too. This runs for each turn, so an edit needs no restart. */
async function readInstructions(agent: Agent, biome: string | undefined): Promise<string> {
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

/** How long a task waits for the chain before it falls back to the cached Anima. */
const ANIMA_TIMEOUT_MS = 3000;

/** While the chain is unreachable, turns outside a biome fall back to the last Anima that was read. */
export function instructionsReader(
  agent: Agent,
  onNotice: (text: string) => void,
): (biome: string | undefined) => Promise<string> {
  let last: string | undefined;
  let standingIn = false;
  async function readAnima(): Promise<string> {
    last = await readInstructions(agent, undefined);
    return last;
  }
  readAnima().catch(() => {});
  return async (biome) => {
    if (biome) return readInstructions(agent, biome);
    if (last === undefined) return readAnima();
    const fresh = await waitAtMost(ANIMA_TIMEOUT_MS, readAnima()).catch((error: unknown) => {
      if (!mayPass(error)) throw error;
    });
    if (fresh === undefined && !standingIn)
      onNotice("The Anima cannot be read now, so turns get the one that was last read.");
    standingIn = fresh === undefined;
    return fresh ?? last;
  };
}
