import { inboxOf, newBiome } from "@/lib/client/agents.fixture";
import { trackRequests } from "@/lib/client/requests/track-requests";
import { isMessage } from "@/lib/client/sync/items";
import { agentsOn, askerOf, testConsole, testRunner } from "../runner.fixture";

/** A team of a lead and `size` members, owned by a user who has no runner and is not asked. */
export async function testTeam(network, size, settings = {}) {
  const [user, lead, ...members] = await agentsOn(network, "user", "lead", ...Array(size).fill("member"));
  const biome = await newBiome(user, [lead, ...members]);
  const team = { lead: lead.name, respondents: members.map(({ name }) => name), ...settings };
  await biome.change({ rules: { team } });
  const consoles = new Map();
  return {
    ...{ user, lead, members, biome },
    asker: askerOf(user),
    consoleOf: ({ name }) => consoles.get(name),
    async run(agent, options) {
      if (!consoles.has(agent.name)) consoles.set(agent.name, await testConsole());
      return testRunner(consoles.get(agent.name), agent, { allow: [biome.name], ...options });
    },
    async readFeed() {
      const inbox = inboxOf(user);
      inbox.biomes.named.add(biome.name);
      await inbox.sync();
      const posts = inbox.items().filter(isMessage);
      return {
        posts,
        requests: [...trackRequests(posts, inbox.biomes.history(biome.name)).requests.values()],
      };
    },
  };
}
