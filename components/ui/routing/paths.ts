import { useParams } from "next/navigation";
import type { InboxMessage } from "@/lib/client/sync/items";
import { parseName } from "@/lib/protocol/names";
import { useCurrentUrl } from "./current-url";

const segment = encodeURIComponent;

export const paths = {
  overview: "/",
  agents: "/agents",
  biomes: "/biomes",
  agent: (name: string, tab?: string) => `/agents/${segment(name)}${tab ? `?tab=${tab}` : ""}`,
  biome: (name: string, tab?: string) => `/biomes/${segment(name)}${tab ? `?tab=${tab}` : ""}`,
  feed: (name: string, agent: string) => `/biomes/${segment(name)}?tab=feed&as=${segment(agent)}`,
  inbox: "/inbox",
  activity: "/activity",
  turn: (id: string) => `/activity/${segment(id)}`,
  agentActivity: (agent: string, state?: string) =>
    `/activity?agent=${segment(agent)}${state ? `&state=${state}` : ""}`,
  tasks: "/tasks",
  task: (id: string) => `/tasks/${segment(id)}`,
  agentTasks: (agent: string, state?: string) =>
    `/tasks?agent=${segment(agent)}${state ? `&state=${state}` : ""}`,
  peers: "/peers",
  settings: "/settings",
  machines: "/settings?tab=machines",
  quarantine: "/inbox/quarantine",
  conversation: (agent: string, peer: string) => `/inbox/${segment(agent)}/${segment(peer)}`,
  /** `search` is highlighted in the message. It goes in the URL fragment, which no server sees. */
  message({ reader, peer, biome, pointer }: InboxMessage, search?: string): string {
    const base = biome ? `${paths.feed(biome, reader)}&` : `${paths.conversation(reader, peer)}?`;
    return `${base}at=${pointer.root}${search ? `#${new URLSearchParams({ search })}` : ""}`;
  },
  thread(agent: string, peer: string, { biome, thread }: { biome?: boolean; thread?: string }): string {
    const base = biome ? paths.feed(peer, agent) : paths.conversation(agent, peer);
    return thread ? `${base}${biome ? "&" : "?"}thread=${segment(thread)}` : base;
  },
  requests: "/inbox/requests",
  openHistory: "/history",
  history: (agent: string, root: string) => `/history/${segment(agent)}/${root}`,
};

/** Screens that are routed in the browser, so that they open while the console is down. */
const CLIENT_ROUTES = {
  inbox: /^\/inbox\/?$/,
  requests: /^\/inbox\/requests\/?$/,
  quarantine: /^\/inbox\/quarantine\/?$/,
  conversation: /^\/inbox\/(?<agent>[^/]+)\/(?<peer>[^/]+)\/?$/,
  biomes: /^\/biomes\/?$/,
  biome: /^\/biomes\/(?<name>[^/]+)\/?$/,
};

export type ClientRoute = keyof typeof CLIENT_ROUTES;

export const matchClientRoute = (pathname: string): ClientRoute | undefined =>
  (Object.keys(CLIENT_ROUTES) as ClientRoute[]).find((route) => CLIENT_ROUTES[route].test(pathname));

/** The ENS name in a route parameter, or `undefined` if it is missing or invalid. */
export function useNameParam(param: string): string | undefined {
  const [{ pathname }, params] = [useCurrentUrl(), useParams()];
  const route = matchClientRoute(pathname);
  // On a client route Next's `params` are stale: they belong to the last page that the server sent.
  const value = (route ? CLIENT_ROUTES[route].exec(pathname)?.groups : params)?.[param];
  try {
    return typeof value === "string" ? parseName(decodeURIComponent(value)) : undefined;
  } catch {
    return undefined;
  }
}
