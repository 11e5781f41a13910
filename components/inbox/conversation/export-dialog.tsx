import { useEffect, useRef, useState } from "react";
import { useNetwork } from "@/components/session/state/network-context";
import { Dialog } from "@/components/ui/dialog";
import { saveFile } from "@/components/ui/files";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { formatCount } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { ProgressBar } from "@/components/ui/progress-bar";
import type { Transcript } from "@/lib/client/history/transcript";
import { filesOf } from "@/lib/client/requests/body";
import type { InboxMessage } from "@/lib/client/sync/items";
import { formatFileSize } from "@/lib/protocol/file";

type Props = { transcript(): Transcript; messages: InboxMessage[]; onClose(): void };

export function ExportWithFilesDialog({ transcript, messages, onClose }: Props) {
  const { blobs } = useNetwork().network;
  const [done, setDone] = useState(0);
  const [problems, setProblems] = useState<string[]>([]);
  const stop = useRef<AbortController>(null);
  useEffect(() => () => stop.current?.abort(), []);
  const files = messages.flatMap(filesOf);
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const save = useAction(async () => {
    stop.current = new AbortController();
    const { exportArchive } = await import("@/lib/client/files/export-archive");
    const data = transcript();
    const result = await exportArchive(blobs, data, messages, {
      signal: stop.current.signal,
      onProgress: setDone,
    });
    saveFile(`${data.reader} and ${data.peer}.zip`, result.archive);
    setProblems(result.problems);
    if (result.problems.length === 0) onClose();
  });
  return (
    <Dialog
      title="Export with the files"
      description={`One ZIP file, with the transcript and ${formatCount(files.length, "file")} (${formatFileSize(total)}). It is not encrypted.`}
      onClose={onClose}
    >
      <Form action={save} submitLabel="Export">
        {save.pending && <ProgressBar label="Downloading" value={done} max={total} onCancel={onClose} />}
        {problems.length > 0 && (
          <Notice tone="warn">
            The export lacks {formatCount(problems.length, "file")}. {problems[0]}
          </Notice>
        )}
      </Form>
    </Dialog>
  );
}
