import { Ban, EyeOff, Hash, MessageSquare } from "lucide-react";
import { policyRefusalIn } from "@/components/agents/policy-labels";
import { useAllSettings } from "@/components/keys/use-settings";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import type { Agent } from "@/lib/client/agent";
import { channelOf } from "@/lib/client/conversations";
import { hasLeft, isBlocked, policyOf } from "@/lib/client/settings/settings";
import { receiveDenial } from "@/lib/protocol/permissions";
import { NotLoaded, useLoadFailure } from "./load-failure";
import { useMailLoading } from "./mail-context";
import { PolicyLink } from "./policy-link";
import { Choices } from "./requests";

type Props = { agent: Agent; peer: string; biome: boolean; thread: string | undefined; invitation: string };

/** Explains why a conversation shows no messages. */
export function NoMessages({ agent, peer, biome, thread, invitation }: Props) {
  const { name } = agent.identity;
  const loading = useMailLoading();
  const settings = useAllSettings()[name];
  const failure = useLoadFailure(agent);
  const denial = settings && receiveDenial(policyOf(settings), channelOf(peer, biome));
  if (isBlocked(settings, peer, biome)) {
    return (
      <EmptyState icon={Ban} title={`${peer} is blocked`} action={<Choices agent={agent} peer={peer} />}>
        Their messages are hidden, and they are not told. Unblocking shows them all again.
      </EmptyState>
    );
  }
  if (biome && hasLeft(settings, peer)) {
    return (
      <EmptyState icon={EyeOff} title="The posts are hidden">
        They all show again if {name} comes back.
      </EmptyState>
    );
  }
  if (denial) {
    return (
      <EmptyState
        icon={EyeOff}
        title="Hidden by the policy"
        action={<PolicyLink agent={name} size="medium" />}
      >
        {policyRefusalIn(denial.message)}
      </EmptyState>
    );
  }
  if (failure) return <NotLoaded what={biome ? "Posts" : "Messages"} failure={failure} />;
  if (loading) {
    return (
      <Loading
        what="messages"
        className="mx-auto flex w-full max-w-3xl flex-1 flex-col justify-end gap-3 p-4"
      >
        <Skeleton className="h-10 w-56" />
        <Skeleton className="ml-auto h-10 w-40" />
        <Skeleton className="h-16 w-64" />
      </Loading>
    );
  }
  return thread ? (
    <EmptyState icon={Hash} title={`Start the thread “${thread}”`}>
      A thread keeps one subject together. Its tag is public; its messages are not.
    </EmptyState>
  ) : (
    <EmptyState icon={MessageSquare} title={biome ? "No posts to read yet" : `Say hello to ${peer}`}>
      {invitation}
    </EmptyState>
  );
}
