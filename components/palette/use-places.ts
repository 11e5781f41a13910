import { useQuery } from "@tanstack/react-query";
import { useMail, useReadable } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import { useConsole, withQuery } from "@/components/keys/use-console";
import { useActingAs } from "@/components/shell/acting-as";
import { paths } from "@/components/shell/paths";
import { previewOf } from "@/components/text/body";
import { useDebounced } from "@/components/ui/use-debounced";
import type { Page, TaskSummary } from "@/lib/a2a/model/monitor";
import { searchMessages, termsOf } from "@/lib/client/search";
import { tryParseRoot } from "@/lib/protocol/root";

export type Place = { href: string; label: string; hint?: string; avatar?: string };

const SCREENS: Place[] = [
  { href: paths.overview, label: "Overview" },
  { href: paths.inbox, label: "Inbox" },
  { href: paths.agents, label: "Agents" },
  { href: paths.biomes, label: "Biomes" },
  { href: paths.tasks, label: "Tasks" },
  { href: paths.settings, label: "Settings" },
  { href: paths.walk, label: "History", hint: "from a root" },
  { href: paths.requests, label: "Requests and blocked" },
  { href: paths.quarantine, label: "Quarantine" },
];

const EACH = 5;

/** Where what has been typed may lead, by group. */
export function usePlaces(typed: string): Record<string, Place[]> {
  const { agents } = useDesk();
  const conversations = useReadable();
  const [own, directory] = [useMail(({ biomes }) => biomes), useMail((mail) => mail.directory)];
  const reader = (useActingAs() ?? agents[0])?.identity.name ?? "";
  const { names, ask } = useConsole();
  const search = useDebounced(typed.replace(/\s+/g, " ").trim());
  const { data: tasks } = useQuery({
    queryKey: ["console", "palette", names, search],
    queryFn: () => ask<Page<TaskSummary>>(withQuery("/api/tasks", { agent: names, search })),
    retry: false,
  });

  const terms = termsOf(typed.replace(/^\s*@/, ""));
  function matching(places: Place[], most = EACH): Place[] {
    const leads = ({ label }: Place) => Number(label.toLowerCase().startsWith(terms[0] ?? ""));
    return places
      .filter(({ label, hint = "" }) =>
        terms.every((term) => termsOf(`${label} ${hint}`).join(" ").includes(term)),
      )
      .sort((a, b) => leads(b) - leads(a))
      .slice(0, most);
  }
  const root = tryParseRoot(typed);
  const settled = search === typed.replace(/\s+/g, " ").trim();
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
      [...new Set([...own, ...directory])].map((name) => ({ href: paths.biome(name), label: name })),
    ),
    Tasks: (settled ? (tasks?.rows ?? []) : [])
      .slice(0, EACH)
      .map(({ id, preview, agent }) => ({ href: paths.task(id), label: preview || id, hint: agent })),
    Messages: searchMessages(conversations, typed)
      .slice(0, EACH)
      .map((message) => ({
        href: paths.message(message),
        label: previewOf(message.text),
        hint: message.peer,
      })),
    Screens: screens,
  };
}
