import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useStore } from "zustand";
import { useDesk } from "@/components/keys/desk";
import { useActingAs } from "@/components/shell/acting-as";
import { requiredContext } from "@/components/ui/required-context";
import { useOnOurChain } from "@/components/wallet/wrong-chain";
import type { Conversation } from "@/lib/client/conversations";
import type { Outbox } from "@/lib/client/send/outbox";
import { createMail, type Mail, type MailState } from "./mail-store";

const [MailContext, useMailContext] = requiredContext<Mail>("The mail");

export const useMail = <T,>(select: (state: MailState) => T): T => useStore(useMailContext().state, select);

export const useOutbox = (): Outbox => useMailContext().outbox;

/** The conversations of the agent that the user is acting as, or of all. */
export function useConversations(): Conversation[] {
  const all = useMail(({ conversations }) => conversations);
  const name = useActingAs()?.identity.name;
  return useMemo(() => all.filter(({ agent }) => !name || agent === name), [all, name]);
}

export function MailProvider({ children }: { children: ReactNode }) {
  const { descriptor, store, agents } = useDesk();
  const [mail] = useState(() => createMail(descriptor, store));
  const onOurChain = useOnOurChain();

  useEffect(() => mail.stop, [mail]);
  useEffect(() => {
    mail.follow(agents.map(({ identity }) => identity));
    for (const agent of agents) void mail.outbox.restore(agent);
  }, [mail, agents]);
  useEffect(() => {
    if (!onOurChain) return;
    for (const { id, from, waitsForChain } of mail.state.getState().outgoing) {
      const agent = agents.find(({ identity }) => identity.name === from);
      if (agent && waitsForChain) void mail.outbox.retry(agent, id);
    }
  }, [mail, agents, onOurChain]);

  return <MailContext value={mail}>{children}</MailContext>;
}
