import clsx from "clsx";
import { Paperclip, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Button, IconButton } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import { ProgressBar } from "@/components/ui/progress-bar";
import { fileFromBlob } from "@/lib/client/files/file-source";
import { formatFileSize } from "@/lib/protocol/file";
import { FileIcon, FileName } from "./file-label";
import type { Attachments } from "./use-attachments";

type Props = { attachments: Attachments };

export function AttachButton({ attachments, labelled }: Props & { labelled?: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  const button = {
    icon: Paperclip,
    disabled: Boolean(attachments.work),
    onClick: () => input.current?.click(),
  };
  return (
    <>
      {labelled ? (
        <Button size="small" {...button}>
          Attach files
        </Button>
      ) : (
        <IconButton label="Attach files" {...button} />
      )}
      <input
        ref={input}
        hidden
        multiple
        type="file"
        onChange={({ target }) => {
          attachments.add([...(target.files ?? [])].map(fileFromBlob));
          // Clear the input, so that picking the same file again fires another change event.
          target.value = "";
        }}
      />
    </>
  );
}

/** Takes the files that are dropped on, or pasted into, the nearest form or `data-drop-zone`. */
function useDropZone({ add, setError }: Attachments) {
  const anchor = useRef<HTMLDivElement>(null);
  const [isOver, setIsOver] = useState(false);
  const take = useEffectEvent((event: Event, data: DataTransfer | null) => {
    setIsOver(false);
    if (!data?.files.length) return;
    // Cells that are copied from a spreadsheet come with a picture of themselves. The text is what is meant.
    if (event.type === "paste" && data.getData("text/plain") && data.getData("text/html")) return;
    event.preventDefault();
    const folder = [...data.items].map((item) => item.webkitGetAsEntry()).find((each) => each?.isDirectory);
    if (folder) setError(new Error(`${folder.name} is a folder. Pack it into one file first.`));
    else add([...data.files].map(fileFromBlob));
  });
  useEffect(() => {
    const zone = anchor.current?.closest<HTMLElement>("form, [data-drop-zone]");
    const stop = new AbortController();
    const options = { signal: stop.signal };
    function onDragOver(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setIsOver(true);
    }
    zone?.addEventListener("dragover", onDragOver, options);
    zone?.addEventListener("dragleave", () => setIsOver(false), options);
    zone?.addEventListener("drop", (event) => take(event, event.dataTransfer), options);
    zone?.addEventListener("paste", (event) => take(event, event.clipboardData), options);
    return () => stop.abort();
  }, []);
  return { anchor, isOver };
}

/** Lists a draft's files, and their progress once it is sent. */
export function AttachmentTray({ attachments, className }: Props & { className?: string }) {
  const { files, work, error, remove } = attachments;
  const { anchor, isOver } = useDropZone(attachments);
  const total = files.reduce((sum, { size = 0 }) => sum + size, 0);
  return (
    <div ref={anchor} className={clsx("space-y-2 text-[13px] empty:hidden", className)}>
      <ErrorNotice error={error} />
      {isOver && (
        <p className="pointer-events-none rounded-lg border border-accent border-dashed bg-accent-soft p-3 text-center text-accent-ink">
          Drop to attach
        </p>
      )}
      {files.length > 0 && (
        <ul aria-label="Attached files" className="flex max-h-44 flex-wrap gap-1.5 overflow-y-auto">
          {files.map((file, index) => (
            <li
              // biome-ignore lint/suspicious/noArrayIndexKey: two files may have one name, and a row has no state
              key={index}
              className="flex max-w-full items-center gap-1.5 rounded-lg bg-wash py-0.5 pr-0.5 pl-2"
            >
              <FileIcon file={file} />
              <FileName name={file.name} className="max-w-48" />
              <span className="shrink-0 text-muted text-xs">{formatFileSize(file.size ?? 0)}</span>
              <IconButton
                size="small"
                icon={X}
                label={`Remove ${file.name}`}
                disabled={Boolean(work)}
                onClick={() => remove(index)}
              />
            </li>
          ))}
        </ul>
      )}
      {work && <ProgressBar label={work.label} value={work.bytes} max={total} onCancel={work.cancel} />}
    </div>
  );
}

/** The tray and its button, for a form. */
export function AttachmentField({ attachments }: Props) {
  return (
    <div className="space-y-2">
      <AttachmentTray attachments={attachments} />
      <AttachButton labelled attachments={attachments} />
    </div>
  );
}
