import { CircleCheck, TriangleAlert } from "lucide-react";
import { OnChain } from "@/components/chain/outside-links";
import { JsonTree } from "@/components/text/json-tree";
import { CopyButton, Hash } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { exactTime } from "@/components/ui/time";
import type { Message } from "@/lib/client/sync/items";

type Check = { title: string; detail: string; caveat?: boolean };

function checksOf({ envelope: { from, to, biome }, confirmed }: Message): Check[] {
  const when = confirmed
    ? "has, or had at the time"
    : "has today. This network cannot show what it was at the time";
  const sealing = biome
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
    sealing,
    { title: "Not a replay", detail: "No earlier message from this sender has its nonce." },
  ];
}

export function MessageDetails({ message, onClose }: { message: Message; onClose(): void }) {
  const { envelope, pointer, signer, text } = message;
  const links = [
    ["Reply to", envelope.replyTo],
    ["Context", envelope.context],
    ["History", envelope.history],
  ] as const;
  return (
    <Dialog
      place="right"
      title="Message details"
      description="This browser made every check itself."
      onClose={onClose}
    >
      <ul aria-label="Checks" className="space-y-3">
        {checksOf(message).map(({ title, detail, caveat }) => (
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
      <Facts>
        <Fact name="Delivered">{exactTime(pointer.time)}</Fact>
        <Fact name="Sender’s clock">{exactTime(envelope.ts)}</Fact>
        {envelope.thread && <Fact name="Thread">{envelope.thread.slice(0, 300)}</Fact>}
        <Fact name="Root">
          <Hash value={pointer.root} what="root" />
        </Fact>
        <Fact name="Transaction">
          <OnChain value={pointer.tx} what="transaction hash" />
        </Fact>
        <Fact name="Block">{pointer.block.toLocaleString("en")}</Fact>
        <Fact name="Signer">
          <OnChain value={signer} what="signer’s address" />
        </Fact>
        {links.map(
          ([name, root]) =>
            root && (
              <Fact key={name} name={name}>
                <Hash value={root} what="root" />
              </Fact>
            ),
        )}
        <Fact name="Text">
          <span className="mr-1">{text.length.toLocaleString("en")} characters</span>
          <CopyButton text={text} what="text" />
        </Fact>
      </Facts>
      <hr />
      <JsonTree name="Envelope" value={envelope} />
    </Dialog>
  );
}
