import type { Agent } from "@/lib/client/agent";
import { currentInstructions } from "@/lib/client/instructions/versions";
import { animaTarget, animusTarget } from "@/lib/client/record-queue/publish-instructions";
import { isRetryable } from "@/lib/network/errors";
import { raceTimeout } from "@/lib/network/timeout";

/** Reads the Anima, and in a biome the Animus too. This runs for each turn, so an edit needs no restart. */
async function readInstructions(agent: Agent, biome: string | undefined): Promise<string> {
  const [anima, animus] = await Promise.all([
    animaTarget(agent).versions(),
    biome ? animusTarget(agent, biome).versions() : [],
  ]);
  const shared = currentInstructions(animus, "The Animus");
  return [
    currentInstructions(anima, "The Anima"),
    shared && `# The shared instructions of the biome ${biome}\n\n${shared}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** How long a task waits for the chain before it falls back to the cached Anima. */
const ANIMA_TIMEOUT_MS = 3000;

/** While the chain is unreachable, turns outside a biome fall back to the last Anima that was read. */
export function createInstructionsReader(
  agent: Agent,
  onNotice: (text: string) => void,
): (biome: string | undefined) => Promise<string> {
  let last: string | undefined;
  let usingCached = false;
  async function readAnima(): Promise<string> {
    last = await readInstructions(agent, undefined);
    return last;
  }
  readAnima().catch(() => {});
  return async (biome) => {
    if (biome) return readInstructions(agent, biome);
    if (last === undefined) return readAnima();
    const fresh = await raceTimeout(ANIMA_TIMEOUT_MS, readAnima()).catch((error: unknown) => {
      if (!isRetryable(error)) throw error;
    });
    if (fresh === undefined && !usingCached)
      onNotice("The Anima cannot be read now, so turns get the one that was last read.");
    usingCached = fresh === undefined;
    return fresh ?? last;
  };
}
