"use client";

import { redirect } from "next/navigation";
import { useConversations, useMail } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import { paths } from "./paths";

/** Someone with no messages yet starts in a conversation with a demo agent. */
export function Home() {
  const { agents, descriptor } = useDesk();
  const loading = useMail(({ sync }) => sync.status === "loading");
  const conversations = useConversations();
  const [agent] = agents;
  const [demo] = descriptor.demoAgents;
  if (loading && conversations.length === 0) return null;
  redirect(
    agent && demo && conversations.length === 0 ? paths.conversation(agent.identity.name, demo) : paths.inbox,
  );
}
