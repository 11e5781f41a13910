import { Paperclip, Pin as PinIcon, X } from "lucide-react";
import { useMemo } from "react";
import { policyRefusalIn } from "@/components/agents/policy-labels";
import { useDraft } from "@/components/keys/use-draft";
import { useAllSettings } from "@/components/keys/use-settings";
import { Button, IconButton } from "@/components/ui/button";
import { counted } from "@/components/ui/name";
import type { Agent } from "@/lib/client/agent";
import { channelOf } from "@/lib/client/conversations";
import { pinOf } from "@/lib/client/history/context";
import { assertMayPin } from "@/lib/client/send/permit";
import { policyOf } from "@/lib/client/settings/settings";
import type { Message } from "@/lib/client/sync/items";
import { explain } from "@/lib/network/errors";
import { comparePositions } from "@/lib/network/logs";
import { LIMITS } from "@/lib/protocol/limits";
import type { Channel } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import { useReadable } from "./mail-context";
import { PolicyLink } from "./policy-link";

type Saved = { roots: Root[]; attachedTo?: string };

const NONE: Saved = { roots: [] };

export type Pins = {
  /** In chain order. */
  messages: Message[];
  /** Why the pinned messages cannot be attached in this conversation. */
  obstacle: string | undefined;
  /** Whether they will be attached to the next message. */
  attached: boolean;
  attach(attached: boolean): void;
  toggle(message: Message): void;
  /** Replaces the pinned messages with `roots`, and attaches them. */
  replace(roots: Root[]): void;
};

/** An agent's pinned messages. One set is shared by all of its conversations. */
export function usePins({ identity }: Agent, peer: string, biome: boolean): Pins {
  const [{ roots, attachedTo } = NONE, save] = useDraft<Saved>(identity, "pins");
  const readable = useReadable();
  const settings = useAllSettings()[identity.name];
  const messages = useMemo(() => {
    const wanted = new Set(roots);
    return (wanted.size === 0 ? [] : readable)
      .flatMap((each) => (each.agent === identity.name ? each.messages : []))
      .filter(({ pointer }) => wanted.has(pointer.root))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
  }, [roots, readable, identity.name]);
  const obstacle = settings && obstacleTo(messages, channelOf(peer, biome), policyOf(settings));
  return {
    messages,
    obstacle,
    attached: attachedTo === peer && messages.length > 0 && !obstacle,
    attach: (attached) => save({ roots, attachedTo: attached ? peer : undefined }),
    toggle: ({ pointer: { root } }) =>
      save({
        attachedTo,
        roots: roots.includes(root) ? roots.filter((other) => other !== root) : [...roots, root],
      }),
    replace: (others) => save(others.length > 0 ? { roots: others, attachedTo: peer } : undefined),
  };
}

function obstacleTo(messages: Message[], channel: Channel, policy: AgentPolicy): string | undefined {
  if (messages.length > LIMITS.manifestEntries) return `At most ${LIMITS.manifestEntries} can be attached.`;
  try {
    assertMayPin(policy, messages.map(pinOf), channel);
    return undefined;
  } catch (error) {
    return `Attaching them here counts as forwarding. ${policyRefusalIn(explain(error)) ?? explain(error)}`;
  }
}

export function PinTray({ agent, pins }: { agent: string; pins: Pins }) {
  const { messages, obstacle, attached, attach, replace } = pins;
  if (messages.length === 0) return null;
  const Icon = attached ? Paperclip : PinIcon;
  return (
    <div className="flex flex-wrap items-center gap-2 border-b py-1.5 pr-3 pl-3.5 text-[13px] text-muted">
      <Icon aria-hidden className="size-3.5 shrink-0" />
      <span role="status" className="wrap-anywhere flex-1 basis-40">
        {counted(messages.length, "message")} {attached ? "attached as context" : "pinned"}
        {obstacle && `. ${obstacle}`}
      </span>
      {obstacle && messages.length <= LIMITS.manifestEntries && <PolicyLink agent={agent} />}
      <Button size="small" disabled={obstacle !== undefined} onClick={() => attach(!attached)}>
        {attached ? "Detach" : "Attach"}
      </Button>
      <IconButton size="small" icon={X} label="Unpin all" onClick={() => replace([])} />
    </div>
  );
}
