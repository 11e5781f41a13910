import clsx from "clsx";
import { useState } from "react";
import { Dialog } from "@/components/ui/dialog";
import { ErrorNotice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/query-view";
import { Skeleton } from "@/components/ui/states";
import type { FileSource } from "@/lib/client/files/file-source";
import { toSafeFileName } from "@/lib/protocol/file-name";
import { previewKindOf, readPreview, type TablePreview } from "./preview";
import { useFileContent, useImageUrl } from "./use-file-content";

export function FileImage({ file, className }: { file: FileSource; className: string }) {
  const { url, error } = useImageUrl(file);
  const [isBroken, setIsBroken] = useState(false);
  if (error) return <ErrorNotice error={error} />;
  if (isBroken) return <span className="block p-3 text-muted text-xs">This picture cannot be shown.</span>;
  if (!url) return <Skeleton className={className} />;
  return (
    // biome-ignore lint/performance/noImgElement: it is decrypted here, and the server must not see it
    <img
      src={url}
      alt={toSafeFileName(file.name)}
      className={clsx("object-scale-down", className)}
      onError={() => setIsBroken(true)}
    />
  );
}

export function FilePreviewDialog({ file, onClose }: { file: FileSource; onClose(): void }) {
  return (
    <Dialog title={toSafeFileName(file.name)} placement="wide" onClose={onClose}>
      {previewKindOf(file) === "image" ? (
        <FileImage file={file} className="max-h-[70dvh] min-h-40 w-full" />
      ) : (
        <TextPreview file={file} />
      )}
    </Dialog>
  );
}

function TextPreview({ file }: { file: FileSource }) {
  const query = useFileContent(file, readPreview, "preview");
  return (
    <QueryView query={query} what="the file">
      {({ text, table, isPartial }) => (
        <>
          {table ? (
            <PreviewTable {...table} />
          ) : (
            <pre dir="auto" className="wrap-anywhere whitespace-pre-wrap font-mono text-[13px]">
              {text || "The file is empty."}
            </pre>
          )}
          {isPartial && (
            <p className="text-muted text-xs">This is only the start. Download the file for the rest.</p>
          )}
        </>
      )}
    </QueryView>
  );
}

function PreviewTable({ title, rows: [header = [], ...rows] }: TablePreview) {
  const cells = (row: string[], Cell: "th" | "td") =>
    row.map((cell, index) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: a cell is known by its position
      <Cell key={index} dir="auto" className="max-w-72 truncate px-3 py-1.5 text-start" title={cell}>
        {cell}
      </Cell>
    ));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div tabIndex={0} className="overflow-x-auto rounded-lg border">
      <table className="w-full text-[13px] tabular-nums">
        {title && <caption className="px-3 py-2 text-start font-medium">{title}</caption>}
        <thead className="bg-panel">
          <tr>{cells(header, "th")}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a row is known by its position
            <tr key={index} className="border-t">
              {cells(row, "td")}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
