import { Download, File } from "lucide-react";
import { IconButton } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy";
import { saveFile } from "@/components/ui/files";
import { JsonTree } from "@/components/ui/text/json-tree";
import { MessageBody } from "@/components/ui/text/message-body";
import type { Part } from "@/lib/a2a/task/message";

/** With `verbatim`, text is not rendered as Markdown, which could hide some of it. */
export function MessageParts({ parts, verbatim = false }: { parts: Part[]; verbatim?: boolean }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: parts are only ever appended
  return parts.map((part, index) => <PartView key={index} part={part} verbatim={verbatim} />);
}

const decodeBase64 = (base64: string) =>
  Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));

type PartViewProps = { part: Part; verbatim: boolean };

function PartView({ part: { text, data, raw, url, filename, mediaType }, verbatim }: PartViewProps) {
  if (text !== undefined)
    return verbatim ? (
      <p className="wrap-anywhere whitespace-pre-wrap">{text}</p>
    ) : (
      <MessageBody body={text} />
    );
  if (data !== undefined) return <JsonTree name="data" value={data} />;
  const name = filename || "file";
  return (
    <div className="flex w-fit max-w-full items-center gap-2 rounded-lg border bg-raised py-1.5 pr-1.5 pl-2.5 text-[13px]">
      <File aria-hidden className="size-4 shrink-0 text-muted" />
      <span className="truncate font-medium">{name}</span>
      <span title={url} className="truncate text-muted">
        {url ?? mediaType}
      </span>
      {url === undefined ? (
        <IconButton
          size="small"
          icon={Download}
          label={`Download ${name}`}
          onClick={() => saveFile(name, decodeBase64(raw ?? ""))}
        />
      ) : (
        <CopyButton text={url} what="file’s address" />
      )}
    </div>
  );
}
