import type { Agent } from "@/lib/client/agent";
import { type BiomeHistory, lastValidBiomeDocument, readBiomeHistory } from "@/lib/client/biomes/history";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import {
  currentInstructions,
  readAnimaVersions,
  readAnimusVersions,
} from "@/lib/client/instructions/versions";
import { isRetryable } from "@/lib/network/errors";
import { raceTimeout } from "@/lib/network/timeout";
import { RECORD_KEY } from "@/lib/protocol/records";
import { MAX_DESCRIBED, readDescription } from "./tools/descriptions";

type Instructions = { text: string; anima?: number };

/** A member writes its own description, so as JSON it cannot pass for a heading or an instruction. */
async function describeBiome({ network, identity }: Agent, history: BiomeHistory): Promise<string> {
  const biome = lastValidBiomeDocument(history);
  if (!biome) return "";
  const { name, goal, rules, members } = biome;
  const roster = members.map(async ({ ens }, index) => {
    if (ens === identity.name) return `- ${ens} (you)`;
    const description = index < MAX_DESCRIBED && (await readDescription(network, ens));
    return description ? `- ${ens}: ${JSON.stringify(description)}` : `- ${ens}`;
  });
  return [
    `# The biome ${name}`,
    goal && `Its goal: ${goal}`,
    Object.keys(rules).length > 0 && `Its rules: ${JSON.stringify(rules)}`,
    `Its members, as they describe themselves:\n\n${(await Promise.all(roster)).join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The Anima, and in a biome its description and Animus. This runs for each turn, so an edit needs no restart. */
async function readInstructions(agent: Agent, biome: string | undefined): Promise<Instructions> {
  const { network, identity } = agent;
  const reader = await getPinnedReader(network);
  const history = biome ? await readBiomeHistory(reader, biome) : undefined;
  const [edits, anima, animus, about] = await Promise.all([
    reader.changes(identity.name, RECORD_KEY.anima),
    // A busy runner begins many turns in one block.
    reader.memoize(`anima ${identity.name} ${identity.keys.publicKey}`, () =>
      readAnimaVersions(reader, identity, { onlyLast: true }),
    ),
    history ? readAnimusVersions(reader, history, [identity], { onlyLast: true }) : [],
    history && describeBiome(agent, history),
  ]);
  const shared = currentInstructions(animus, "The Animus");
  const own = currentInstructions(anima, "The Anima");
  const text = [own, about, shared && `# The shared instructions of the biome ${biome}\n\n${shared}`]
    .filter(Boolean)
    .join("\n\n");
  return { text, anima: own === undefined ? undefined : edits.length };
}

/** How long a task waits for the chain before it falls back to the cached Anima. */
const ANIMA_TIMEOUT_MS = 3000;

/** While the chain is unreachable, turns outside a biome fall back to the last Anima that was read. */
export function createInstructionsReader(
  agent: Agent,
  onNotice: (text: string) => void,
): (biome: string | undefined) => Promise<Instructions> {
  let last: Instructions | undefined;
  let usingCached = false;
  async function readAnima(): Promise<Instructions> {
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
