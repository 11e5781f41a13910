import { type QueryFilters, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useSyncExternalStore } from "react";
import type { Hex } from "viem";
import { endpointApi } from "@/lib/api/endpoint";
import { MAX_FOLLOWED_AGENTS, MAX_FOLLOWED_DOCUMENTS } from "@/lib/api/events";
import type { HubEvent } from "@/lib/client/events/event-hub";
import { hostedDemoAgents } from "@/lib/network/config";
import { sleep } from "@/lib/network/retry";
import { splitList } from "@/lib/protocol/text";
import { useLedTeams } from "../biomes/led-teams";
import { useMachines } from "../machines/use-machines";
import { isSignedIn, useAllSettings } from "../settings/use-settings";
import { useSession } from "../unlocked-session";
import { followSharedStream } from "./shared-stream";
import { useIdlePause } from "./use-idle-pause";

/** While the stream is open, a poll only covers for what no event announces, so it can be this much slower. */
const SLOWDOWN = 5;
const MAX_RELOAD_PAUSE_MS = 10_000;

/** The queries that an event about an agent's tasks or runners outdates, by the second part of their keys. */
const TASK_QUERIES = /^(agent-summaries|tasks?|activity|\/api\/tasks.*)$/;
const TURN_QUERIES = /^(turns|tasks|activity)$/;

const isTaskQuery = (part: string): boolean => TASK_QUERIES.test(part) || part === endpointApi.read.path;
const isTurnQuery = (part: string): boolean => TURN_QUERIES.test(part);

const TASK_EVENTS: HubEvent["type"][] = ["tasks", "runners"];
const TURN_EVENTS: HubEvent["type"][] = ["turns", "open", "closed"];

/** The interval for a poll of the user's tasks, which would be `ms` with no event stream. */
export function useTaskPollMs(ms: number): number {
  const { events, agentNames } = useSession();
  const isCovered = useSyncExternalStore(events.subscribe, () =>
    agentNames.every((name) => events.covers(name)),
  );
  return isCovered ? SLOWDOWN * ms : ms;
}

/** Keeps the console's event stream open, and reloads what its events outdate, whichever screen is shown. */
export function ConsoleEventsSync(): null {
  useEventStream();
  useIdlePause();
  useReloads(TASK_EVENTS, isTaskQuery);
  useReloads(TURN_EVENTS, isTurnQuery);
  const { events, agents, settings } = useSession();
  const onEvent = useEffectEvent((event: HubEvent) => {
    const agent = event.type === "settings" && agents.find(({ identity }) => identity.name === event.agent);
    if (agent) void settings.get(agent).refresh();
  });
  useEffect(() => events.subscribe((event) => onEvent(event)), [events]);
  return null;
}

function useEventStream(): void {
  const unlocked = useSession();
  const { url, session, events, agents, descriptor } = unlocked;
  // An agent's settings load once it has signed in, and only then may the stream carry its events.
  const loaded = useAllSettings();
  const own = agents.filter((agent) => loaded[agent.identity.name] && isSignedIn(unlocked, agent));
  const ownNames = own.map(({ identity }) => identity.name);
  const names = [...hostedDemoAgents(descriptor), ...ownNames, ...useLedTeams(ownNames)].join(" ");
  const reports =
    useMachines()
      .data?.map(({ reportId }) => reportId)
      .join(" ") ?? "";
  const signIn = useEffectEvent(() =>
    Promise.allSettled(own.map(({ signer }) => signer.prompts || session.signIn(signer))),
  );
  useEffect(() => {
    const leave = new AbortController();
    const followed = {
      agents: splitList(names).slice(0, MAX_FOLLOWED_AGENTS),
      documents: splitList(reports).slice(0, MAX_FOLLOWED_DOCUMENTS) as Hex[],
    };
    void signIn().then(() => followSharedStream({ url, session }, followed, events.dispatch, leave.signal));
    return () => {
      leave.abort();
      events.dispatch({ type: "closed" });
    };
  }, [url, session, events, names, reports]);
}

function useReloads(types: HubEvent["type"][], isOutdated: (part: string) => boolean): void {
  const { events } = useSession();
  const queries = useQueryClient();
  useEffect(() => {
    let [isDue, isReloading] = [false, false];
    async function reload(): Promise<void> {
      for (isReloading = true; isDue; ) {
        const filters: QueryFilters = {
          queryKey: ["console"],
          predicate: ({ queryKey: [, part] }) => isOutdated(`${part}`),
        };
        // A query's first fetch is reused and not restarted. Its answer may predate the event, so reload again.
        isDue = queries
          .getQueryCache()
          .findAll({ ...filters, fetchStatus: "fetching" })
          .some(({ state }) => state.data === undefined);
        const startedAt = performance.now();
        await queries.invalidateQueries(filters);
        // A console that answers slowly is asked less often.
        await sleep(Math.min(MAX_RELOAD_PAUSE_MS, 4 * (performance.now() - startedAt)));
      }
      isReloading = false;
    }
    return events.subscribe(({ type }) => {
      isDue ||= types.includes(type);
      if (isDue && !isReloading) void reload();
    });
  }, [events, queries, types, isOutdated]);
}
