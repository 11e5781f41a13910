import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useStore } from "zustand";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings, useSettingsSync } from "@/components/keys/use-settings";
import { useActingAs } from "@/components/shell/acting-as";
import { requiredContext } from "@/components/ui/required-context";
import { useOnOurChain } from "@/components/wallet/wrong-chain";
import type { Agent } from "@/lib/client/agent";
import { type Conversation, channelOf } from "@/lib/client/conversations";
import { hasLeft, isBlocked, policyOf } from "@/lib/client/settings/settings";
import { receiveDenial } from "@/lib/protocol/permissions";
import { createMail, type Mail, type MailState } from "./mail-store";

const TAKE_OVER_MS = 5000;

const [MailContext, useMailContext] = requiredContext<Mail>("The mail store");

export const useMail = <T,>(select: (state: MailState) => T): T => useStore(useMailContext().state, select);

export { useMailContext };

/** The conversations that the agents' policies allow, without blocked contacts and left biomes. */
export function useReadable(): Conversation[] {
  const all = useMail(({ conversations }) => conversations);
  const settings = useAllSettings();
  return useMemo(
    () =>
      all.filter(({ agent, peer, biome }) => {
        const own = settings[agent];
        if (!own || isBlocked(own, peer, biome) || (biome && hasLeft(own, peer))) return false;
        return !receiveDenial(policyOf(own), channelOf(peer, biome));
      }),
    [all, settings],
  );
}

/** The direct conversations of the agent that the user is acting as, or of all. */
export function useConversations(): Conversation[] {
  const all = useReadable();
  const name = useActingAs()?.identity.name;
  return useMemo(() => all.filter(({ agent, biome }) => !biome && (!name || agent === name)), [all, name]);
}

/** An empty list means "no messages" only if this is false and `useMailLoadFailure` returns nothing. */
export function useMailLoading(): boolean {
  const { agents, settings } = useDesk();
  const settingsLoading = useStore(settings.states, (states) =>
    agents.some(({ identity: { name } }) => !states[name]?.settings && !("error" in (states[name] ?? {}))),
  );
  return useMail(({ sync }) => sync.status === "loading") || settingsLoading;
}

export function MailProvider({ children }: { children: ReactNode }) {
  const { descriptor, storeOf, settings, agents } = useDesk();
  const queries = useQueryClient();
  useSettingsSync();
  const [mail] = useState(() => createMail(descriptor, storeOf, settings.of));
  const onOurChain = useOnOurChain();

  useEffect(() => mail.stop, [mail]);
  useEffect(
    () =>
      mail.state.subscribe((now, before) => {
        if (now.tip !== before.tip || now.sync !== before.sync)
          void queries.invalidateQueries({ queryKey: ["chain"] });
      }),
    [mail, queries],
  );
  useEffect(() => {
    const restore = (some: Agent[]) => Promise.allSettled(some.map((agent) => mail.outbox.restore(agent)));
    mail.follow(agents);
    void restore(agents);
    // Resume messages that a closed tab left unsent, unless that would open a wallet prompt.
    const takeOver = () => restore(agents.filter(({ signer }) => !signer.prompts));
    const timer = setInterval(takeOver, TAKE_OVER_MS);
    window.addEventListener("online", mail.wake);
    return () => {
      clearInterval(timer);
      window.removeEventListener("online", mail.wake);
    };
  }, [mail, agents]);
  const named = Object.values(useAllSettings())
    .flatMap((own) => own?.biomes ?? [])
    .join(" ");
  useEffect(() => {
    if (named) mail.followBiomes(named.split(" "));
  }, [mail, named]);
  useEffect(() => {
    if (!onOurChain) return;
    for (const { id, from, waitsForChain } of mail.state.getState().outgoing) {
      const agent = agents.find(({ identity }) => identity.name === from);
      if (agent && waitsForChain) void mail.outbox.retry(agent, id);
    }
  }, [mail, agents, onOurChain]);

  return <MailContext value={mail}>{children}</MailContext>;
}
