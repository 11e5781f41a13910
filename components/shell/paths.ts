import { useParams } from "next/navigation";
import type { Message } from "@/lib/client/sync/items";
import { parseName } from "@/lib/protocol/names";

const segment = encodeURIComponent;

export const paths = {
  overview: "/",
  agents: "/agents",
  biomes: "/biomes",
  agent: (name: string, tab?: string) => `/agents/${segment(name)}${tab ? `?tab=${tab}` : ""}`,
  biome: (name: string, tab?: string) => `/biomes/${segment(name)}${tab ? `?tab=${tab}` : ""}`,
  feed: (name: string, agent: string) => `/biomes/${segment(name)}?tab=feed&as=${segment(agent)}`,
  inbox: "/inbox",
  tasks: "/tasks",
  task: (id: string) => `/tasks/${segment(id)}`,
  tasksOf: (agent: string, state?: string) =>
    `/tasks?agent=${segment(agent)}${state ? `&state=${state}` : ""}`,
  peers: "/peers",
  settings: "/settings",
  quarantine: "/inbox/quarantine",
  conversation: (agent: string, peer: string) => `/inbox/${segment(agent)}/${segment(peer)}`,
  message: ({ reader, peer, biome, pointer }: Message): string =>
    `${biome ? `${paths.feed(biome, reader)}&` : `${paths.conversation(reader, peer)}?`}at=${pointer.root}`,
  thread(agent: string, peer: string, { biome, thread }: { biome?: boolean; thread?: string }): string {
    const whole = biome ? paths.feed(peer, agent) : paths.conversation(agent, peer);
    return thread ? `${whole}${biome ? "&" : "?"}thread=${segment(thread)}` : whole;
  },
  requests: "/inbox/requests",
  walk: "/history",
  history: (agent: string, root: string) => `/history/${segment(agent)}/${root}`,
};

/** The name in a segment of the URL, or `undefined` if there is none or it is not a name. */
export function useNameParam(param: string): string | undefined {
  const value = useParams()[param];
  try {
    return typeof value === "string" ? parseName(decodeURIComponent(value)) : undefined;
  } catch {
    return undefined;
  }
}
