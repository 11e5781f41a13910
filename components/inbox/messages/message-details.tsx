import { CircleCheck, TriangleAlert } from "lucide-react";
import { ExplorerItem } from "@/components/records/external-links";
import { CopyButton } from "@/components/ui/copy";
import { DetailItem, DetailList, HashItem } from "@/components/ui/detail-list";
import { Dialog } from "@/components/ui/dialog";
import { JsonTree } from "@/components/ui/text/json-tree";
import { formatExactTime } from "@/components/ui/time";
import type { InboxMessage } from "@/lib/client/sync/items";

type Check = { title: string; detail: string; caveat?: boolean };

function describeChecks({ envelope: { from, to, biome }, confirmed }: InboxMessage): Check[] {
  const when = confirmed
    ? "has, or had at the time"
    : "has today. This network cannot show what it was at the time";
  const senderCheck = biome
    ? {
        title: "From a member",
        detail: `${from} was in the biome when this was posted, under version ${biome.version} of it.`,
      }
    : {
        title: "Sealed with the sender’s key",
        detail: `It is the key that ${from} ${confirmed ? "had published at the time" : "publishes today"}.`,
        caveat: !confirmed,
      };
  return [
    { title: "Unaltered", detail: "Its bytes hash to the root that is on the chain." },
    {
      title: `Signed by ${from}`,
      detail: `The signature is from the address that this name ${when}.`,
      caveat: !confirmed,
    },
    { title: `Addressed to ${to}`, detail: "The signed recipient is the inbox that it arrived in." },
    senderCheck,
    { title: "Not a replay", detail: "No earlier message from this sender has its nonce." },
  ];
}

export function MessageDetailsDialog({ message, onClose }: { message: InboxMessage; onClose(): void }) {
  const { envelope, pointer, signer, text } = message;
  const links = [
    ["Reply to", envelope.replyTo],
    ["Context", envelope.context],
    ["History", envelope.history],
  ] as const;
  return (
    <Dialog
      placement="right"
      title="Message details"
      description="This browser made every check itself."
      onClose={onClose}
    >
      <ul aria-label="Checks" className="space-y-3">
        {describeChecks(message).map(({ title, detail, caveat }) => (
          <li key={title} className="flex gap-2.5">
            {caveat ? (
              <TriangleAlert aria-label="With a caveat" className="mt-0.5 size-4 shrink-0 text-warn" />
            ) : (
              <CircleCheck aria-label="Passed" className="mt-0.5 size-4 shrink-0 text-good" />
            )}
            <div className="wrap-anywhere">
              <p className="font-medium">{title}</p>
              <p className="text-[13px] text-muted">{detail}</p>
            </div>
          </li>
        ))}
      </ul>
      <hr />
      <DetailList>
        <DetailItem name="Delivered">{formatExactTime(pointer.time)}</DetailItem>
        <DetailItem name="Sender’s clock">{formatExactTime(envelope.ts)}</DetailItem>
        {envelope.thread && <DetailItem name="Thread">{envelope.thread.slice(0, 300)}</DetailItem>}
        <HashItem name="Root" value={pointer.root} what="root" />
        <ExplorerItem name="Transaction" value={pointer.tx} what="transaction hash" />
        <DetailItem name="Block">{pointer.block.toLocaleString("en")}</DetailItem>
        <ExplorerItem name="Signer" value={signer} what="signer’s address" />
        {links.map(([name, root]) => root && <HashItem key={name} name={name} value={root} what="root" />)}
        <DetailItem name="Text">
          <span className="mr-1">{text.length.toLocaleString("en")} characters</span>
          <CopyButton text={text} what="text" />
        </DetailItem>
      </DetailList>
      <hr />
      <JsonTree name="Envelope" value={envelope} />
    </Dialog>
  );
}
