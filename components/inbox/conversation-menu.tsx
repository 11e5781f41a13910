import { Ban, Ellipsis, History, Link2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { paths } from "@/components/shell/paths";
import { IconButton } from "@/components/ui/button";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import type { Agent } from "@/lib/client/agent";
import type { Message } from "@/lib/client/sync/items";
import { lineOfMessage } from "@/lib/client/transcript";
import { ExportItems } from "./export-items";
import { useChaining } from "./use-chaining";
import { useJudgePeer } from "./use-standing";

type Props = { agent: Agent; peer: string; biome: boolean; thread: string | undefined; messages: Message[] };

export function ConversationMenu({ agent, peer, biome, thread, messages }: Props) {
  const reader = agent.identity.name;
  const router = useRouter();
  const { judge } = useJudgePeer(agent);
  const [chained, setChained] = useChaining(agent);
  const last = messages.at(-1);
  return (
    <Menu trigger={<IconButton icon={Ellipsis} label="More about this conversation" />}>
      <ExportItems transcript={() => ({ reader, peer, thread, messages: messages.map(lineOfMessage) })} />
      <MenuSeparator />
      {last && (
        <MenuItem lead={<History />} onSelect={() => router.push(paths.history(reader, last.pointer.root))}>
          Walk the history
        </MenuItem>
      )}
      <MenuItem lead={<Link2 />} checked={chained} onSelect={() => setChained(!chained)}>
        Keep history chains
      </MenuItem>
      {!biome && peer !== reader && (
        <>
          <MenuSeparator />
          <MenuItem lead={<Ban />} onSelect={() => judge(peer, "blocked")}>
            Block {peer}
          </MenuItem>
        </>
      )}
    </Menu>
  );
}
