import {
  CircleAlert,
  Fuel,
  GitMerge,
  KeyRound,
  ListChecks,
  type LucideIcon,
  Mail,
  Orbit,
  RefreshCw,
} from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useFleet } from "@/components/agents/use-health";
import { describeOverwritten, RepairButton } from "@/components/biomes/repairs";
import type { Biome } from "@/components/biomes/use-biomes";
import { useMailLoading, useReadable } from "@/components/inbox/mail-context";
import { useUnread } from "@/components/inbox/use-unread";
import { useDesk } from "@/components/keys/desk";
import { paths } from "@/components/shell/paths";
import { askedOf, useStandings, waitingFor } from "@/components/tasks/use-tasks";
import type { Tone } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { counted, listNames } from "@/components/ui/name";
import type { AgentStanding } from "@/lib/a2a/model/monitor";
import type { Identity } from "@/lib/client/agent";
import type { AgentHealth } from "@/lib/client/fleet/health";
import { type Keyring, onRetiredSeed } from "@/lib/client/keys/keyring";

type Need = { tone: Tone; icon: LucideIcon; text: string; action: ReactNode };

const SHOWN_CONVERSATIONS = 8;

const need = (tone: Tone, icon: LucideIcon, text: string, action: ReactNode): Need => ({
  tone,
  icon,
  text,
  action,
});

const link = (href: string, label: string) => (
  <Link href={href} prefetch={false} className={buttonClass({ size: "small" })}>
    {label}
  </Link>
);

function agentNeeds(
  keyring: Keyring,
  identity: Identity,
  health: AgentHealth | undefined,
  failed: boolean,
): (Need | false | undefined)[] {
  const { name } = identity;
  const keys = paths.agent(name, "keys");
  return [
    failed && need("warn", CircleAlert, `${name} could not be checked.`, link(paths.agent(name), "Open")),
    health?.records.some(({ ok }) => !ok) &&
      need(
        "bad",
        CircleAlert,
        `${name} ${health.moved ? "points to another account" : "has wrong records"}.`,
        link(paths.agent(name), "Repair"),
      ),
    health?.rotationUnfinished &&
      need("warn", RefreshCw, `The rotation of ${name} is unfinished.`, link(keys, "Finish")),
    onRetiredSeed(keyring, identity) &&
      need("bad", RefreshCw, `${name} still has keys that you meant to replace.`, link(keys, "Rotate")),
    health?.lowOnGas &&
      !health.rotationUnfinished &&
      need("warn", Fuel, `${name} is low on gas.`, link(keys, "Top up")),
  ];
}

function biomeNeeds(biome: Biome, own: string[]): (Need | false | undefined)[] {
  const { name, current, problem, overwritten } = biome;
  if (!current)
    return [
      biome.history.versions.at(-1)?.state !== "unset" &&
        need("bad", CircleAlert, `${problem}`, link(paths.biome(name), "Open")),
    ];
  const { ownerEns } = current.document;
  const owned = own.includes(ownerEns);
  const stale = biome.stale.filter((member) => owned || own.includes(member));
  const staleText = `${name} has a stale key for ${listNames(stale)}.${owned ? "" : ` Its owner, ${ownerEns}, can mend it.`}`;
  return [
    stale.length > 0 &&
      need(
        "warn",
        KeyRound,
        staleText,
        <RepairButton biome={biome} change={{}}>
          Mend
        </RepairButton>,
      ),
    owned &&
      overwritten &&
      need("warn", GitMerge, `${name}: ${describeOverwritten(overwritten)}`, link(paths.biome(name), "Open")),
  ];
}

function taskNeeds(standing: AgentStanding): (Need | false)[] {
  const { agent } = standing;
  const [waiting, asked] = [waitingFor(standing), askedOf(standing)];
  const text = `${counted(waiting, "task")} waiting for an answer from ${agent}, which has no runner online.`;
  return [
    waiting > 0 && need("accent", ListChecks, text, link(paths.tasksOf(agent, "queued"), "Answer")),
    asked > 0 &&
      need(
        "accent",
        ListChecks,
        `${counted(asked, "question")} from the peers of ${agent}.`,
        link(paths.tasksOf(agent, "input-required"), "Answer"),
      ),
  ];
}

/** What is wrong comes first, and then what is unread. */
export function useNeeds(biomes: Biome[]): { needs: Need[]; loading: boolean } {
  const { keyring } = useDesk();
  const fleet = useFleet();
  const standings = useStandings();
  const unread = useUnread();
  const own = keyring.identities.map(({ name }) => name);
  const waiting = useReadable().filter((conversation) => !conversation.biome && unread.of(conversation) > 0);
  const more = waiting.length - SHOWN_CONVERSATIONS;
  const needs = [
    ...fleet.flatMap(({ agent, health, failed }) => agentNeeds(keyring, agent.identity, health, failed)),
    ...biomes.flatMap((biome) => biomeNeeds(biome, own)),
    ...(standings.data ?? []).flatMap(taskNeeds),
    ...waiting.slice(0, SHOWN_CONVERSATIONS).map((conversation) => {
      const { agent, peer } = conversation;
      return need(
        "accent",
        Mail,
        `${counted(unread.of(conversation), "message")} from ${peer} to ${agent}.`,
        link(paths.conversation(agent, peer), "Read"),
      );
    }),
    more > 0 &&
      need("accent", Mail, `${counted(more, "more conversation")} to read.`, link(paths.inbox, "Open")),
    ...biomes.map(({ name }) => {
      const count = unread.inBiome(name);
      return (
        count > 0 &&
        need(
          "accent",
          Orbit,
          `${counted(count, "new post")} in ${name}.`,
          link(paths.biome(name, "feed"), "Read"),
        )
      );
    }),
  ];
  const loading =
    useMailLoading() || standings.isPending || fleet.some(({ health, failed }) => !health && !failed);
  return { needs: needs.flatMap((each) => each || []), loading };
}
