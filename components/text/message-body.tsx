import { useMemo } from "react";
import { parseBody } from "./body";
import { JsonTree } from "./json-tree";
import { Markdown } from "./markdown";

export function MessageBody({ body }: { body: string }) {
  const { json, kind, text } = useMemo(() => parseBody(body), [body]);
  if (body.trim() === "") return <p className="text-muted italic">Empty message</p>;
  return (
    <div className="space-y-1.5">
      {kind && <p className="truncate font-medium font-mono text-accent-ink text-xs">{kind}</p>}
      {text && <Markdown text={text} />}
      {json && <JsonTree name="data" value={json} />}
    </div>
  );
}
