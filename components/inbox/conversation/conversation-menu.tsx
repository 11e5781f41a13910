import { Ban, Ellipsis, FileArchive, History, Link2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { use, useState } from "react";
import { FetchFilesContext } from "@/components/files/message-files";
import { ExportMenuItems } from "@/components/history/export-menu-items";
import { useConsentActions } from "@/components/session/mail/use-consent";
import { useChainHistorySetting } from "@/components/session/settings/use-settings";
import { IconButton } from "@/components/ui/button";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { paths } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import { messageToTranscriptLine } from "@/lib/client/history/transcript";
import { filesOf } from "@/lib/client/requests/body";
import type { InboxMessage } from "@/lib/client/sync/items";
import { ExportWithFilesDialog } from "./export-dialog";

type Props = {
  agent: Agent;
  contact: string;
  biome: boolean;
  thread: string | undefined;
  messages: InboxMessage[];
};

export function ConversationMenu({ agent, contact, biome, thread, messages }: Props) {
  const reader = agent.identity.name;
  const router = useRouter();
  const { setConsent } = useConsentActions(agent);
  const [chained, setChained] = useChainHistorySetting(agent);
  const transcript = () => ({
    reader,
    peer: contact,
    thread,
    messages: messages.map(messageToTranscriptLine),
  });
  const last = messages.at(-1);
  const [isExporting, setIsExporting] = useState(false);
  const hasFiles = use(FetchFilesContext) !== "never" && messages.some((each) => filesOf(each).length > 0);
  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label="More about this conversation" />}>
        <ExportMenuItems transcript={transcript} />
        {hasFiles && (
          <MenuItem
            icon={<FileArchive />}
            label="Export with the files"
            onSelect={() => setIsExporting(true)}
          />
        )}
        <MenuSeparator />
        {last && (
          <MenuItem
            icon={<History />}
            label="Walk the history"
            onSelect={() => router.push(paths.history(reader, last.pointer.root))}
          />
        )}
        <MenuItem
          icon={<Link2 />}
          label="Keep history chains"
          checked={chained}
          onSelect={() => setChained(!chained)}
        />
        {!biome && contact !== reader && (
          <>
            <MenuSeparator />
            <MenuItem
              icon={<Ban />}
              label={`Block ${contact}`}
              onSelect={() => setConsent(contact, "blocked")}
            />
          </>
        )}
      </Menu>
      {isExporting && (
        <ExportWithFilesDialog {...{ transcript, messages }} onClose={() => setIsExporting(false)} />
      )}
    </>
  );
}
