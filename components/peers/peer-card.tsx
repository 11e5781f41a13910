import { KeyRound, Pencil, RefreshCw, Send, Timer, Trash2 } from "lucide-react";
import { useState } from "react";
import { useRouteMutation } from "@/components/session/hooks/use-console";
import { Avatar } from "@/components/ui/avatar";
import { Badge, StatusBadge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Dialog } from "@/components/ui/dialog";
import { formatDuration } from "@/components/ui/duration";
import { formatCount } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Loading } from "@/components/ui/states";
import type { Discovery, Peer } from "@/lib/api/peers";
import { peersApi } from "@/lib/api/peers";
import { CallPeerForm } from "./call-peer-form";
import { PeerDialog } from "./peer-dialog";
import { usePeerDiscovery } from "./use-peers";

type Props = { agent: string; peer: Peer };

export function PeerCard({ agent, peer }: Props) {
  const { name, address, description, timeout, hasToken } = peer;
  const { data, error, isFetching, refetch } = usePeerDiscovery(agent, name);
  const [open, setOpen] = useState<"call" | "edit" | "remove">();
  const close = () => setOpen(undefined);
  return (
    <li aria-label={name} className="space-y-3 rounded-xl border p-4">
      <div className="flex items-start gap-3">
        <Avatar name={name} />
        <div className="min-w-0 flex-1 leading-tight">
          <h3 className="truncate font-medium">{name}</h3>
          <p className="truncate pt-0.5 font-mono text-muted text-xs">{address}</p>
        </div>
        {data && <CardStatusBadge problems={data.problems} />}
      </div>
      {(description || data?.card?.description) && (
        <p dir="auto" className="wrap-anywhere line-clamp-4 text-[13px]">
          {description || data?.card?.description}
        </p>
      )}
      {data ? (
        <DiscoveryDetails discovery={data} />
      ) : error ? (
        <ErrorNotice error={error} />
      ) : (
        <Loading what="its card" skeleton="h-9" />
      )}
      <div className="flex flex-wrap items-center gap-1.5">
        {data?.dialect && <Badge>{data.dialect === "legacy" ? "Legacy A2A" : `A2A ${data.dialect}`}</Badge>}
        {hasToken && <Badge icon={KeyRound}>Token</Badge>}
        {timeout && <Badge icon={Timer}>{formatDuration(1000 * timeout)}</Badge>}
        <div className="ml-auto flex items-center gap-0.5">
          <IconButton
            icon={RefreshCw}
            label="Check the card again"
            disabled={isFetching}
            onClick={() => refetch()}
          />
          <IconButton icon={Pencil} label="Edit" onClick={() => setOpen("edit")} />
          <IconButton icon={Trash2} label="Remove" onClick={() => setOpen("remove")} />
          <Button icon={Send} className="ml-1.5" onClick={() => setOpen("call")}>
            Send a task
          </Button>
        </div>
      </div>
      {open === "call" && (
        <Dialog title={`Send a task to ${name}`} onClose={close}>
          <CallPeerForm agent={agent} to={{ peer: name }} label="Task" />
        </Dialog>
      )}
      {open === "edit" && <PeerDialog agent={agent} peer={peer} onClose={close} />}
      {open === "remove" && <RemovePeerDialog agent={agent} peer={peer} onClose={close} />}
    </li>
  );
}

function CardStatusBadge({ problems }: Pick<Discovery, "problems">) {
  if (problems.some(({ blocks }) => blocks)) return <StatusBadge tone="bad">Cannot be called</StatusBadge>;
  if (problems.length > 0)
    return <StatusBadge tone="warn">{formatCount(problems.length, "warning")}</StatusBadge>;
  return <StatusBadge tone="good">Card is valid</StatusBadge>;
}

function DiscoveryDetails({ discovery: { card, problems } }: { discovery: Discovery }) {
  const skills = [...new Map(card?.skills.map((skill) => [skill.name, skill])).values()];
  return (
    <>
      {card && card.skills.length > 0 && (
        <details className="text-[13px]">
          <summary className="w-fit rounded text-muted">
            {[card.name, card.version].join(" ")} has {formatCount(card.skills.length, "skill")}
          </summary>
          <ul className="space-y-1 pt-2">
            {skills.map(({ name, description }) => (
              <li key={name} className="wrap-anywhere">
                <span className="font-medium">{name}</span> <span className="text-muted">{description}</span>
              </li>
            ))}
          </ul>
        </details>
      )}
      {problems.map(({ text, blocks }) => (
        <Notice key={text} tone={blocks ? "bad" : "warn"}>
          {text}
        </Notice>
      ))}
    </>
  );
}

function RemovePeerDialog({ agent, peer: { name, hasToken }, onClose }: Props & { onClose(): void }) {
  const { mutateAsync } = useRouteMutation(peersApi.remove);
  const remove = () => mutateAsync({ name: agent, query: { peer: name } });
  return (
    <ConfirmDialog title={`Remove ${name}`} confirmLabel="Remove" onConfirm={remove} onClose={onClose}>
      <p>Its tasks stay in the monitor.{hasToken && " Its token is deleted."}</p>
    </ConfirmDialog>
  );
}
