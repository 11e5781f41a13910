import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useStore } from "zustand";
import { createRequiredContext } from "@/components/ui/hooks/required-context";
import { useEventListener, useInterval } from "@/components/ui/hooks/use-listeners";
import type { Conversation } from "@/lib/client/conversations/conversations";
import { getPolicy, hasLeftBiome, isBlocked } from "@/lib/client/settings/settings";
import { toPolicyChannel } from "@/lib/client/sync/items";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import { useActingAs } from "../acting-as";
import { useForegroundPoll } from "../hooks/use-foreground-poll";
import { useAllSettings, useSettingsSync } from "../settings/use-settings";
import { useSession } from "../unlocked-session";
import { useIsOnConsoleChain } from "../wallet/wrong-chain";
import { createMailStore, type MailState, type MailStore } from "./mail-store";

const OUTBOX_RESTORE_MS = 5000;
/** How often a tab that is in use reads the chain, although the event stream has announced no block. */
const SLOW_POLL_MS = 10_000;

export const [MailContext, useMailStore] = createRequiredContext<MailStore>("The mail store");

export const useMailState = <T,>(select: (state: MailState) => T): T =>
  useStore(useMailStore().state, select);

/** The conversations that the agents' policies allow, without blocked contacts and left biomes. */
export function useReadableConversations(): Conversation[] {
  const all = useMailState(({ conversations }) => conversations);
  const settings = useAllSettings();
  return useMemo(
    () =>
      all.filter(({ agent, peer, biome }) => {
        const own = settings[agent];
        if (!own || isBlocked(own, peer, biome) || (biome && hasLeftBiome(own, peer))) return false;
        return !getReceiveDenial(getPolicy(own), toPolicyChannel(peer, biome));
      }),
    [all, settings],
  );
}

/** The direct conversations of the agent that the user is acting as, or of all. */
export function useDirectConversations(): Conversation[] {
  const all = useReadableConversations();
  const name = useActingAs()?.identity.name;
  return useMemo(() => all.filter(({ agent, biome }) => !biome && (!name || agent === name)), [all, name]);
}

/** An empty list means "no messages" only if this is false and `useMailLoadFailure` returns nothing. */
export function useMailLoading(): boolean {
  const { agents, settings } = useSession();
  const settingsLoading = useStore(settings.states, (states) =>
    agents.some(({ identity: { name } }) => !states[name]?.settings && !("error" in (states[name] ?? {}))),
  );
  return useMailState(({ sync }) => sync.status === "loading") || settingsLoading;
}

export function MailProvider({ children }: { children: ReactNode }) {
  const { descriptor, storeOf, settings, agents, events } = useSession();
  const queries = useQueryClient();
  useSettingsSync();
  const [mail] = useState(() => createMailStore(descriptor, storeOf, settings.get));
  const isOnConsoleChain = useIsOnConsoleChain();

  useEffect(() => mail.stop, [mail]);
  useEffect(() => events.wakeOn([])(() => mail.onChainEvent(events.covers())), [mail, events]);
  useEffect(
    () => events.subscribe((event) => event.type === "block" && mail.onBlock(event.parties)),
    [mail, events],
  );
  useEffect(
    () =>
      mail.state.subscribe((now, before) => {
        if (now.tip !== before.tip || now.sync !== before.sync)
          void queries.invalidateQueries({ queryKey: ["chain"] });
      }),
    [mail, queries],
  );
  useEffect(() => {
    mail.follow(agents);
    void Promise.allSettled(agents.map((agent) => mail.outbox.restore(agent)));
  }, [mail, agents]);
  // Resume messages that a closed tab left unsent, unless that would open a wallet prompt.
  const silent = agents.filter(({ signer }) => !signer.prompts);
  useInterval(() => Promise.allSettled(silent.map((agent) => mail.outbox.restore(agent))), OUTBOX_RESTORE_MS);
  useEventListener(window, "online", mail.wake);
  useForegroundPoll(mail.wake, SLOW_POLL_MS);
  const savedBiomes = Object.values(useAllSettings())
    .flatMap((own) => own?.biomes ?? [])
    .join(" ");
  useEffect(() => {
    if (savedBiomes) mail.followBiomes(savedBiomes.split(" "));
  }, [mail, savedBiomes]);
  useEffect(() => {
    if (!isOnConsoleChain) return;
    for (const { id, from, needsChainSwitch } of mail.state.getState().outgoing) {
      const agent = agents.find(({ identity }) => identity.name === from);
      if (agent && needsChainSwitch) void mail.outbox.retry(agent, id);
    }
  }, [mail, agents, isOnConsoleChain]);

  return <MailContext value={mail}>{children}</MailContext>;
}
