import { Ban, EyeOff, Hash, MessageSquare } from "lucide-react";
import { LoadFailedState, useMailLoadFailure } from "@/components/session/mail/load-failure";
import { useMailLoading } from "@/components/session/mail/mail-context";
import { formatPolicyDenial } from "@/components/session/policy-labels";
import { PolicyLink } from "@/components/session/settings/policy-link";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { EmptyState, Loading } from "@/components/ui/states";
import type { Agent } from "@/lib/client/agent";
import { getPolicy, hasLeftBiome, isBlocked } from "@/lib/client/settings/settings";
import { toPolicyChannel } from "@/lib/client/sync/items";
import { getReceiveDenial } from "@/lib/protocol/permissions";
import { ConsentButtons } from "../panes/requests-pane";

type Props = { agent: Agent; contact: string; biome: boolean; thread: string | undefined; emptyText: string };

/** Explains why a conversation shows no messages. */
export function EmptyConversation({ agent, contact, biome, thread, emptyText }: Props) {
  const { name } = agent.identity;
  const loading = useMailLoading();
  const settings = useAllSettings()[name];
  const failure = useMailLoadFailure(agent);
  const denial = settings && getReceiveDenial(getPolicy(settings), toPolicyChannel(contact, biome));
  if (isBlocked(settings, contact, biome)) {
    const unblock = <ConsentButtons agent={agent} contact={contact} />;
    return (
      <EmptyState icon={Ban} title={`${contact} is blocked`} action={unblock}>
        Their messages are hidden, and they are not told. Unblocking shows them all again.
      </EmptyState>
    );
  }
  if (biome && hasLeftBiome(settings, contact)) {
    return (
      <EmptyState icon={EyeOff} title="The posts are hidden">
        They all show again if {name} comes back.
      </EmptyState>
    );
  }
  if (denial) {
    const link = <PolicyLink agent={name} size="medium" />;
    return (
      <EmptyState icon={EyeOff} title="Hidden by the policy" action={link}>
        {formatPolicyDenial(denial)}
      </EmptyState>
    );
  }
  if (failure) return <LoadFailedState what={biome ? "Posts" : "Messages"} failure={failure} />;
  if (loading) {
    const className = "mx-auto flex w-full max-w-3xl flex-1 flex-col justify-end gap-3 p-4";
    const bubbles = ["h-10 w-56", "ml-auto h-10 w-40", "h-16 w-64"];
    return <Loading what="messages" className={className} skeleton={bubbles} />;
  }
  return thread ? (
    <EmptyState icon={Hash} title={`Start the thread “${thread}”`}>
      A thread keeps one subject together. Its tag is public; its messages are not.
    </EmptyState>
  ) : (
    <EmptyState icon={MessageSquare} title={biome ? "No posts to read yet" : `Say hello to ${contact}`}>
      {emptyText}
    </EmptyState>
  );
}
