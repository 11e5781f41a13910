import { useParams } from "next/navigation";
import { FileCard } from "@/components/files/file-card";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { CopyButton } from "@/components/ui/copy";
import { JsonTree } from "@/components/ui/text/json-tree";
import { MessageBody } from "@/components/ui/text/message-body";
import type { Part } from "@/lib/a2a/task/message";
import { filesInParts, inlineFileOf } from "@/lib/client/files/task-files";

/** With `verbatim`, text is not rendered as Markdown, which could hide some of it. */
export function MessageParts({ parts, verbatim = false }: { parts: Part[]; verbatim?: boolean }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: parts are only ever appended
  return parts.map((part, index) => <PartView key={index} part={part} verbatim={verbatim} />);
}

function PartView({ part, verbatim }: { part: Part; verbatim: boolean }) {
  const { text, data } = part;
  if (text !== undefined)
    return verbatim ? (
      <p className="wrap-anywhere whitespace-pre-wrap">{text}</p>
    ) : (
      <MessageBody body={text} />
    );
  return data !== undefined ? <JsonTree name="data" value={data} /> : <FilePartView part={part} />;
}

/** A link is fetched only on a click, because the fetch tells its sender that the task is being read. */
function FilePartView({ part }: { part: Part }) {
  const { api } = useConsoleApi();
  const taskId = String(useParams().id);
  const inline = inlineFileOf(part);
  if (inline) return <FileCard file={inline} fetchWhen="shown" />;
  const [linked] = filesInParts(api, taskId, [part]);
  return (
    linked && (
      <FileCard file={linked} fetchWhen="clicked" note={part.url}>
        <CopyButton text={part.url ?? ""} what="file’s address" />
      </FileCard>
    )
  );
}
