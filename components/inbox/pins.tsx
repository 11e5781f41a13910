import { Paperclip, Pin as PinIcon, X } from "lucide-react";
import { useMemo, useState } from "react";
import { useDraft } from "@/components/keys/use-draft";
import { Button, IconButton } from "@/components/ui/button";
import { counted } from "@/components/ui/name";
import type { Agent } from "@/lib/client/agent";
import type { Message } from "@/lib/client/sync/items";
import { comparePositions } from "@/lib/network/logs";
import { LIMITS } from "@/lib/protocol/limits";
import type { Root } from "@/lib/protocol/root";
import { useReadable } from "./mail-context";

export type Pins = {
  /** In chain order. */
  messages: Message[];
  /** Whether they go with the next message. */
  attached: boolean;
  attach(attached: boolean): void;
  toggle(message: Message): void;
  clear(): void;
};

/** The messages that an agent has pinned. They follow it from one conversation to another. */
export function usePins({ identity }: Agent): Pins {
  const [roots, setRoots] = useDraft<Root[]>(identity, "pins");
  const [attached, attach] = useState(false);
  const readable = useReadable();
  const messages = useMemo(() => {
    const wanted = new Set(roots);
    return (wanted.size === 0 ? [] : readable)
      .flatMap((each) => (each.agent === identity.name ? each.messages : []))
      .filter(({ pointer }) => wanted.has(pointer.root))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
  }, [roots, readable, identity.name]);
  return {
    messages,
    attached: attached && messages.length > 0 && messages.length <= LIMITS.manifestEntries,
    attach,
    toggle: ({ pointer: { root } }) =>
      setRoots(roots?.includes(root) ? roots.filter((other) => other !== root) : [...(roots ?? []), root]),
    clear() {
      setRoots(undefined);
      attach(false);
    },
  };
}

export function PinTray({ pins: { messages, attached, attach, clear } }: { pins: Pins }) {
  if (messages.length === 0) return null;
  const tooMany = messages.length > LIMITS.manifestEntries;
  const Icon = attached ? Paperclip : PinIcon;
  return (
    <div className="flex items-center gap-2 border-b py-1.5 pr-3 pl-3.5 text-[13px] text-muted">
      <Icon aria-hidden className="size-3.5 shrink-0" />
      <span role="status" className="flex-1">
        {counted(messages.length, "message")} {attached ? "attached as context" : "pinned"}
        {tooMany && `. At most ${LIMITS.manifestEntries} can be attached.`}
      </span>
      <Button size="small" disabled={tooMany} onClick={() => attach(!attached)}>
        {attached ? "Detach" : "Attach"}
      </Button>
      <IconButton size="small" icon={X} label="Unpin all" onClick={clear} />
    </div>
  );
}
