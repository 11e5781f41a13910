import clsx from "clsx";
import { createContext, use, useMemo } from "react";
import { useNetwork } from "@/components/session/state/network-context";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { parseContent } from "@/lib/protocol/request";
import { FileCard } from "./file-card";

/** Whether the conversation on the screen has been accepted. A stranger's files are never fetched. */
export const AcceptedConversationContext = createContext(false);

type Props = { text: string; isUnsent?: boolean; className?: string };

/** The files in a sealed message's text. Those of a message that is still being sent are only listed. */
export function MessageFiles({ text, isUnsent, className }: Props) {
  const { blobs } = useNetwork().network;
  const isAccepted = use(AcceptedConversationContext);
  const files = useMemo(
    () => parseContent(text).files.map((file) => openSealedFile(blobs, file)),
    [blobs, text],
  );
  if (files.length === 0) return null;
  return (
    <div className={clsx("flex flex-wrap items-start gap-1.5 py-1", className)}>
      {files.map((file, index) => (
        <FileCard
          // biome-ignore lint/suspicious/noArrayIndexKey: a message's files never change
          key={index}
          file={file}
          fetchWhen={isAccepted && !isUnsent ? "shown" : "never"}
          note={isAccepted || isUnsent ? undefined : "Accept the sender to open it"}
        />
      ))}
    </div>
  );
}
