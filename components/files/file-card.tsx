import { Download, Eye } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { IconButton } from "@/components/ui/button";
import { saveFile } from "@/components/ui/files";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { ProgressBar } from "@/components/ui/progress-bar";
import { type FileSource, readBlob } from "@/lib/client/files/file-source";
import { formatFileSize } from "@/lib/protocol/file";
import { toSafeFileName } from "@/lib/protocol/file-name";
import { FileIcon, FileName } from "./file-label";
import { FileImage, FilePreviewDialog } from "./file-preview";
import { previewKindOf } from "./preview";

const MAX_SHOWN_IMAGE_BYTES = 10 * 2 ** 20;

/** When a file is read. With "shown", that is on a click, or at once for a small picture. */
export type FetchWhen = "never" | "clicked" | "shown";

type Props = { file: FileSource; fetchWhen: FetchWhen; note?: string; children?: ReactNode };

export function FileCard({ file, fetchWhen, note, children }: Props) {
  const [isPreviewing, setIsPreviewing] = useState(false);
  const [bytes, setBytes] = useState(0);
  const stop = useRef<AbortController>(null);
  const name = toSafeFileName(file.name);
  const download = useAction(async () => {
    stop.current = new AbortController();
    const { signal } = stop.current;
    setBytes(0);
    await readBlob(file, { signal, onProgress: setBytes }).then(
      (blob) => saveFile(name, blob),
      (error: unknown) => signal.aborted || Promise.reject(error),
    );
  });
  const kind = previewKindOf(file);
  const isShown =
    kind === "image" && fetchWhen === "shown" && (file.size ?? Infinity) <= MAX_SHOWN_IMAGE_BYTES;
  return (
    <figure
      aria-label={name}
      className="w-72 max-w-full overflow-hidden rounded-xl border bg-raised font-normal text-[13px]"
    >
      {isShown && (
        <button
          type="button"
          aria-label={`Enlarge ${name}`}
          className="block w-full cursor-zoom-in border-b bg-panel -outline-offset-2"
          onClick={() => setIsPreviewing(true)}
        >
          <FileImage file={file} className="h-40 w-full" />
        </button>
      )}
      <div className="flex min-h-12 items-center gap-2.5 py-1.5 pr-1.5 pl-3">
        <FileIcon file={file} />
        <div className="min-w-0 flex-1">
          <FileName name={file.name} />
          <p title={note} className="truncate text-muted text-xs">
            {[file.size !== undefined && formatFileSize(file.size), note].filter(Boolean).join(" · ")}
          </p>
        </div>
        <span className="flex">
          {children}
          {fetchWhen !== "never" && kind && !isShown && (
            <IconButton
              size="small"
              icon={Eye}
              label={`Preview ${name}`}
              onClick={() => setIsPreviewing(true)}
            />
          )}
          {fetchWhen !== "never" && (
            <IconButton
              size="small"
              icon={Download}
              label={`Download ${name}`}
              onClick={() => download.run()}
            />
          )}
        </span>
      </div>
      <div className="px-3 pb-2 empty:hidden">
        <ErrorNotice error={download.error} />
        {download.pending && bytes > 0 && (
          <ProgressBar
            label="Downloading"
            value={bytes}
            max={file.size ?? 0}
            onCancel={() => stop.current?.abort()}
          />
        )}
      </div>
      {isPreviewing && <FilePreviewDialog file={file} onClose={() => setIsPreviewing(false)} />}
    </figure>
  );
}
