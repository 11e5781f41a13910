import { useQuery } from "@tanstack/react-query";
import { useActingAs } from "@/components/session/acting-as";
import { useMemberships } from "@/components/session/biomes/use-biomes";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { useMailState, useReadableConversations } from "@/components/session/mail/mail-context";
import { useSession } from "@/components/session/unlocked-session";
import { paths } from "@/components/ui/routing/paths";
import { formatPreview } from "@/components/ui/text/body";
import { withQuery } from "@/lib/api/client";
import { tasksApi } from "@/lib/api/monitor";
import { parseSearchTerms, searchMessages } from "@/lib/client/conversations/search";
import { tryNormalizeName } from "@/lib/protocol/names";
import { tryParseRoot } from "@/lib/protocol/root";

export type PaletteItem = {
  href: string;
  label: string;
  hint?: string;
  avatar?: string;
  /** Extra text that the query can match. It is not displayed. */
  keywords?: string;
};

const SCREENS: PaletteItem[] = [
  { href: paths.overview, label: "Overview" },
  { href: paths.inbox, label: "Inbox" },
  { href: paths.agents, label: "Agents" },
  { href: paths.biomes, label: "Biomes" },
  { href: paths.activity, label: "Activity", hint: "turns, approvals, tokens" },
  { href: paths.tasks, label: "Tasks" },
  { href: paths.peers, label: "Peers", hint: "call other A2A agents" },
  { href: paths.settings, label: "Settings", hint: "alerts, notifications, lock, network, audit log" },
  { href: paths.openHistory, label: "History", hint: "from a root" },
  { href: paths.requests, label: "Requests and blocked" },
  { href: paths.quarantine, label: "Quarantine" },
];

const MAX_PER_GROUP = 5;

/** The palette's results for `query`, by group heading. */
export function usePaletteItems(query: string): Record<string, PaletteItem[]> {
  const { agents } = useSession();
  const conversations = useReadableConversations();
  const ownBiomes = useMailState(({ biomes }) => biomes);
  const directory = useMailState((mail) => mail.directory);
  const leftBiomes = useMemberships().flatMap(({ biome, status }) => (status === "left" ? biome.name : []));
  const reader = (useActingAs() ?? agents[0])?.identity.name ?? "";
  const { names, api } = useConsoleApi();
  // Filter recent tasks locally. The query may be private message text, so it is not sent unasked.
  const { data: tasks } = useQuery({
    queryKey: ["console", "palette", names],
    queryFn: () => api(tasksApi.list, { query: { agent: names } }),
    retry: false,
  });

  const terms = parseSearchTerms(query.replace(/^\s*@/, ""));
  function bestMatches(items: PaletteItem[], max = MAX_PER_GROUP): PaletteItem[] {
    const prefixScore = ({ label }: PaletteItem) => Number(label.toLowerCase().startsWith(terms[0] ?? ""));
    return items
      .filter(({ label, hint = "", keywords = "" }) =>
        terms.every((term) => parseSearchTerms(`${label} ${hint} ${keywords}`).join(" ").includes(term)),
      )
      .sort((a, b) => prefixScore(b) - prefixScore(a))
      .slice(0, max);
  }
  const root = tryParseRoot(query);
  const typed = query.trim();
  const name = /^@?\S+\.\w{3,}$/.test(typed) ? tryNormalizeName(typed.replace(/^@/, "")) : undefined;
  const elsewhere: PaletteItem[] = [];
  if (name && !directory.includes(name) && !conversations.some(({ peer }) => peer === name))
    elsewhere.push({ href: paths.conversation(reader, name), label: `Write to ${name}`, avatar: name });
  if (terms.length > 0) {
    const href = withQuery(paths.tasks, { search: typed });
    elsewhere.push({ href, label: `Search all tasks for “${typed}”` });
  }
  const screens = bestMatches(SCREENS, SCREENS.length);
  const walk = { label: "Walk the history from this root", hint: `as ${reader}` };
  return {
    History: root ? [{ ...walk, href: paths.history(reader, root) }] : [],
    ...(terms.length > 0 && { Screens: screens }),
    Agents: bestMatches(
      agents.map(({ identity: { name } }) => ({ href: paths.agent(name), label: name, avatar: name })),
    ),
    Conversations: bestMatches(
      conversations
        .filter(({ biome }) => !biome)
        .map(({ agent, peer }) => ({
          href: paths.conversation(agent, peer),
          label: peer,
          hint: `with ${agent}`,
          avatar: peer,
        })),
    ),
    Biomes: bestMatches(
      [...new Set([...ownBiomes, ...directory])]
        .filter((name) => !leftBiomes.includes(name))
        .map((name) => ({ href: paths.biome(name), label: name })),
    ),
    Tasks: bestMatches(
      (tasks?.rows ?? []).map(({ id, preview, agent }) => ({
        href: paths.task(id),
        label: preview || id,
        hint: agent,
        keywords: id,
      })),
    ),
    Messages: searchMessages(conversations, query)
      .slice(0, MAX_PER_GROUP)
      .map((message) => ({
        href: paths.message(message, typed),
        label: formatPreview(message.text),
        hint: message.peer,
      })),
    Screens: screens,
    Elsewhere: elsewhere,
  };
}
