import { useQuery } from "@tanstack/react-query";
import { useMemberships } from "@/components/biomes/use-membership";
import { useMail, useReadable } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import { useConsole, withQuery } from "@/components/keys/use-console";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { previewOf } from "@/components/text/body";
import type { Page, TaskSummary } from "@/lib/a2a/model/monitor";
import { searchMessages, termsOf } from "@/lib/client/search";
import { tryNormalizeName } from "@/lib/protocol/names";
import { tryParseRoot } from "@/lib/protocol/root";

export type Place = {
  href: string;
  label: string;
  hint?: string;
  avatar?: string;
  /** Extra text that the query can match. It is not displayed. */
  more?: string;
};

const SCREENS: Place[] = [
  { href: paths.overview, label: "Overview" },
  { href: paths.inbox, label: "Inbox" },
  { href: paths.agents, label: "Agents" },
  { href: paths.biomes, label: "Biomes" },
  { href: paths.tasks, label: "Tasks" },
  { href: paths.peers, label: "Peers", hint: "call other A2A agents" },
  { href: paths.settings, label: "Settings", hint: "notifications, lock, network, audit log" },
  { href: paths.walk, label: "History", hint: "from a root" },
  { href: paths.requests, label: "Requests and blocked" },
  { href: paths.quarantine, label: "Quarantine" },
];

const EACH = 5;

/** The palette's results for `query`, by group heading. */
export function usePlaces(typed: string): Record<string, Place[]> {
  const { agents } = useDesk();
  const conversations = useReadable();
  const [own, directory] = [useMail(({ biomes }) => biomes), useMail((mail) => mail.directory)];
  const left = useMemberships().flatMap(({ biome, status }) => (status === "left" ? biome.name : []));
  const reader = (useActingAs() ?? agents[0])?.identity.name ?? "";
  const { names, ask } = useConsole();
  // Filter recent tasks locally. The query may be private message text, so it is not sent unasked.
  const { data: tasks } = useQuery({
    queryKey: ["console", "palette", names],
    queryFn: () => ask<Page<TaskSummary>>(withQuery("/api/tasks", { agent: names })),
    retry: false,
  });

  const terms = termsOf(typed.replace(/^\s*@/, ""));
  function matching(places: Place[], most = EACH): Place[] {
    const leads = ({ label }: Place) => Number(label.toLowerCase().startsWith(terms[0] ?? ""));
    return places
      .filter(({ label, hint = "", more = "" }) =>
        terms.every((term) => termsOf(`${label} ${hint} ${more}`).join(" ").includes(term)),
      )
      .sort((a, b) => leads(b) - leads(a))
      .slice(0, most);
  }
  const root = tryParseRoot(typed);
  const name = /^@?\S+\.\w{3,}$/.test(typed.trim())
    ? tryNormalizeName(typed.trim().replace(/^@/, ""))
    : undefined;
  const stranger =
    conversations.some(({ peer }) => peer === name) || directory.includes(name ?? "") ? undefined : name;
  const screens = matching(SCREENS, SCREENS.length);
  return {
    History: root
      ? [
          {
            href: paths.history(reader, root),
            label: "Walk the history from this root",
            hint: `as ${reader}`,
          },
        ]
      : [],
    ...(terms.length > 0 && { Screens: screens }),
    Agents: matching(
      agents.map(({ identity: { name } }) => ({ href: paths.agent(name), label: name, avatar: name })),
    ),
    Conversations: matching(
      conversations
        .filter(({ biome }) => !biome)
        .map(({ agent, peer }) => ({
          href: paths.conversation(agent, peer),
          label: peer,
          hint: `with ${agent}`,
          avatar: peer,
        })),
    ),
    Biomes: matching(
      [...new Set([...own, ...directory])]
        .filter((name) => !left.includes(name))
        .map((name) => ({ href: paths.biome(name), label: name })),
    ),
    Tasks: matching(
      (tasks?.rows ?? []).map(({ id, preview, agent }) => ({
        href: paths.task(id),
        label: preview || id,
        hint: agent,
        more: id,
      })),
    ),
    Messages: searchMessages(conversations, typed)
      .slice(0, EACH)
      .map((message) => ({
        href: paths.message(message, typed.trim()),
        label: previewOf(message.text),
        hint: message.peer,
      })),
    Screens: screens,
    Elsewhere: [
      ...(stranger
        ? [{ href: paths.conversation(reader, stranger), label: `Write to ${stranger}`, avatar: stranger }]
        : []),
      ...(terms.length > 0
        ? [
            {
              href: withQuery(paths.tasks, { search: typed.trim() }),
              label: `Search all tasks for “${typed.trim()}”`,
            },
          ]
        : []),
    ],
  };
}
