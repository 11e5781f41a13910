import { useParams } from "next/navigation";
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
  settings: "/settings",
  quarantine: "/inbox/quarantine",
  conversation: (agent: string, peer: string) => `/inbox/${segment(agent)}/${segment(peer)}`,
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
