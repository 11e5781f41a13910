import clsx from "clsx";
import { File, FileImage, FileSpreadsheet, FileText } from "lucide-react";
import { toSafeFileName } from "@/lib/protocol/file-name";
import { type NamedFile, previewKindOf } from "./preview";

const ICONS = { image: FileImage, table: FileSpreadsheet, text: FileText, none: File };

export function FileIcon({ file }: { file: NamedFile }) {
  const Icon = ICONS[previewKindOf(file) ?? "none"];
  return <Icon aria-hidden className="size-4 shrink-0 text-muted" />;
}

/** Shows the name that the file would be saved under, so that no hidden character can disguise its type. */
export function FileName({ name, className }: { name: string; className?: string }) {
  const safe = toSafeFileName(name);
  const dot = safe.search(/\.[^.]{1,8}$|$/);
  return (
    <span title={safe} className={clsx("flex min-w-0 font-medium", className)}>
      <bdi className="truncate">{safe.slice(0, dot)}</bdi>
      <bdi className="shrink-0">{safe.slice(dot)}</bdi>
    </span>
  );
}
