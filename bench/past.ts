// Whether a turn or a post costs more as its agent's or its biome's past grows.
import { measureInRotation, printGrowth } from "./load";
import { type BenchSandbox, toCpuMs } from "./sandbox";
import { askParrot } from "./sends";

const BATCH = 10;
const MEMBER_COUNT = 200;
const ROTATION = { rounds: 7, warmUps: 3 };

export async function benchAnimaVersions(sandbox: BenchSandbox): Promise<void> {
  const { openAgent } = await sandbox.startConsole();
  const asker = await openAgent("asker.eth");
  async function prepare(versions: number): Promise<() => Promise<number>> {
    const { name, key, hermes } = await openAgent(`parrot-${versions}.eth`);
    for (let version = 1; version <= versions; version++)
      await hermes.setAnima(`Be brief, in ${version} words.`);
    const { cpuMs } = await sandbox.startEchoRunner(key, asker.name);
    return async () => {
      const before = await cpuMs();
      for (let turn = 0; turn < BATCH; turn++) await askParrot(asker.hermes, name);
      return ((await cpuMs()) - before) / BATCH;
    };
  }
  const [none = 0, many = 0] = await measureInRotation([await prepare(0), await prepare(100)], ROTATION);
  console.log("With no Anima, and with 100 versions of it:");
  printGrowth("a runner's CPU for a turn, ms", none, many, 1);
}

export async function benchBiomeChanges(sandbox: BenchSandbox): Promise<void> {
  const { openAgent } = await sandbox.startConsole();
  const { hermes: parent } = await openAgent("members.eth");
  const labels = Array.from({ length: MEMBER_COUNT - 1 }, (_, index) => `member-${index}`);
  for (let start = 0; start < labels.length; start += 50)
    await parent.createAgents(labels.slice(start, start + 50));
  const members = labels.map((label) => `${label}.members.eth`);
  async function prepare(changes: number): Promise<() => Promise<number>> {
    const { name: owner, hermes } = await openAgent(`owner-${changes}.eth`);
    const biome = `biome.${owner}`;
    await hermes.createBiome(biome, { members });
    for (let change = 1; change <= changes; change++)
      await hermes.updateBiome(biome, { goal: `Goal ${change}`, newKey: change % 10 === 0 });
    return async () => {
      const before = process.cpuUsage();
      for (let post = 0; post < BATCH; post++) await hermes.sendToBiome(biome, `Post ${post}`);
      return toCpuMs(process.cpuUsage(before)) / BATCH;
    };
  }
  const [few = 0, many = 0] = await measureInRotation([await prepare(10), await prepare(100)], ROTATION);
  console.log(`After 10 and after 100 changes of a biome with ${MEMBER_COUNT} members:`);
  printGrowth("the SDK's CPU for a post, ms", few, many, 1);
}
