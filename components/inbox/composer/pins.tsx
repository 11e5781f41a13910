import { Paperclip, Pin as PinIcon, X } from "lucide-react";
import { useMemo } from "react";
import { useDraft } from "@/components/session/hooks/use-draft";
import { useReadableConversations } from "@/components/session/mail/mail-context";
import { formatPolicyDenial } from "@/components/session/policy-labels";
import { PolicyLink } from "@/components/session/settings/policy-link";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { Button, IconButton } from "@/components/ui/button";
import { formatCount } from "@/components/ui/name";
import type { Agent } from "@/lib/client/agent";
import { toPinnedMessage } from "@/lib/client/history/context";
import { assertPolicyAllowsPins } from "@/lib/client/outbox/check-policy";
import { getPolicy } from "@/lib/client/settings/settings";
import { type InboxMessage, toPolicyChannel } from "@/lib/client/sync/items";
import { formatError } from "@/lib/network/errors";
import { comparePositions } from "@/lib/network/rpc/logs";
import { LIMITS } from "@/lib/protocol/limits";
import type { PolicyChannel } from "@/lib/protocol/permissions";
import { toPolicyDenial } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";

type StoredPins = { roots: Root[]; attachedTo?: string };

const NONE: StoredPins = { roots: [] };

type PinnedMessages = ReturnType<typeof usePinnedContext>;

/** An agent's pinned messages, in chain order. One set is shared by all of its conversations. */
export function usePinnedContext({ identity }: Agent, contact: string, biome: boolean) {
  const [{ roots, attachedTo } = NONE, save] = useDraft<StoredPins>(identity, "pins");
  const readable = useReadableConversations();
  const settings = useAllSettings()[identity.name];
  const messages = useMemo(() => {
    const wanted = new Set(roots);
    return (wanted.size === 0 ? [] : readable)
      .flatMap((each) => (each.agent === identity.name ? each.messages : []))
      .filter(({ pointer }) => wanted.has(pointer.root))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
  }, [roots, readable, identity.name]);
  const attachError =
    settings && getAttachError(messages, toPolicyChannel(contact, biome), getPolicy(settings));
  return {
    messages,
    attachError,
    /** Whether they will be attached to the next message. */
    attached: attachedTo === contact && messages.length > 0 && !attachError,
    attach: (attached: boolean) => save({ roots, attachedTo: attached ? contact : undefined }),
    toggle: ({ pointer: { root } }: InboxMessage) =>
      save({
        attachedTo,
        roots: roots.includes(root) ? roots.filter((other) => other !== root) : [...roots, root],
      }),
    /** Replaces the pinned messages with `others`, and attaches them. */
    replace: (others: Root[]) => save(others.length > 0 ? { roots: others, attachedTo: contact } : undefined),
  };
}

function getAttachError(
  messages: InboxMessage[],
  channel: PolicyChannel,
  policy: AgentPolicy,
): string | undefined {
  if (messages.length > LIMITS.manifestEntries) return `At most ${LIMITS.manifestEntries} can be attached.`;
  try {
    assertPolicyAllowsPins(policy, messages.map(toPinnedMessage), channel);
    return undefined;
  } catch (error) {
    return `Attaching them here counts as forwarding. ${formatPolicyDenial(toPolicyDenial(error)) ?? formatError(error)}`;
  }
}

export function PinTray({ agent, pins }: { agent: string; pins: PinnedMessages }) {
  const { messages, attachError, attached, attach, replace } = pins;
  if (messages.length === 0) return null;
  const Icon = attached ? Paperclip : PinIcon;
  return (
    <div className="flex flex-wrap items-center gap-2 border-b py-1.5 pr-3 pl-3.5 text-[13px] text-muted">
      <Icon aria-hidden className="size-3.5 shrink-0" />
      <span role="status" className="wrap-anywhere flex-1 basis-40">
        {formatCount(messages.length, "message")} {attached ? "attached as context" : "pinned"}
        {attachError && `. ${attachError}`}
      </span>
      {attachError && messages.length <= LIMITS.manifestEntries && <PolicyLink agent={agent} />}
      <Button size="small" disabled={attachError !== undefined} onClick={() => attach(!attached)}>
        {attached ? "Detach" : "Attach"}
      </Button>
      <IconButton size="small" icon={X} label="Unpin all" onClick={() => replace([])} />
    </div>
  );
}
