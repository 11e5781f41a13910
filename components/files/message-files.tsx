import clsx from "clsx";
import { createContext, use, useMemo } from "react";
import { useNetwork } from "@/components/session/state/network-context";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { parseContent } from "@/lib/protocol/request";
import { type FetchWhen, FileCard } from "./file-card";

/** When the files of the conversation on the screen are fetched. A stranger's never are. */
export const FetchFilesContext = createContext<FetchWhen>("never");

type Props = { text: string; isUnsent?: boolean; className?: string };

/** The files in a sealed message's text. Those of a message that is still being sent are only listed. */
export function MessageFiles({ text, isUnsent, className }: Props) {
  const { blobs } = useNetwork().network;
  const fetchWhen = use(FetchFilesContext);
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
          fetchWhen={isUnsent ? "never" : fetchWhen}
          note={fetchWhen === "never" && !isUnsent ? "Accept the conversation to open it" : undefined}
        />
      ))}
    </div>
  );
}
