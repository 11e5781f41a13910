import { Download } from "lucide-react";
import { Badge, StatusBadge } from "@/components/ui/badge";
import { AppLink, Button } from "@/components/ui/button";
import { shortenHash } from "@/components/ui/copy";
import { DetailItem, DetailList, HashItem } from "@/components/ui/detail-list";
import { saveTextFile } from "@/components/ui/files";
import { formatCount, NameWithAvatar } from "@/components/ui/name";
import { Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { JsonTree } from "@/components/ui/text/json-tree";
import { formatExactTime, RelativeTime } from "@/components/ui/time";
import type { TaskDetail, WebhookDelivery } from "@/lib/api/monitor";

const LINK_CLASS = "flex min-w-0 rounded hover:underline";

export function TaskMetadata({ detail: { task, events, deliveries, own } }: { detail: TaskDetail }) {
  const { id, agent, caller, peer, contextId, dialect, createdAt } = task;
  const retryOf = events[0]?.type === "message" && events[0].retryOf;
  const save = () => saveTextFile(`task-${id}.json`, JSON.stringify({ task, events, deliveries }, null, 2));
  return (
    <div className="min-w-0 space-y-6">
      <DetailList>
        <DetailItem name="Agent">
          <AppLink href={own ? paths.agent(agent, "a2a") : paths.agentTasks(agent)} className={LINK_CLASS}>
            <NameWithAvatar name={agent} />
          </AppLink>
        </DetailItem>
        <DetailItem name={peer ? "Peer" : "Caller"}>{peer ?? caller}</DetailItem>
        <DetailItem name="Dialect">{dialect === "legacy" ? "Legacy" : `A2A ${dialect}`}</DetailItem>
        <DetailItem name={peer ? "Sent" : "Arrived"}>
          <RelativeTime seconds={createdAt / 1000} />
        </DetailItem>
        <HashItem name="Task" value={id} what="task’s id" />
        <HashItem name="Context" value={contextId} what="context’s id" />
        {retryOf && (
          <DetailItem name="Retry of">
            <AppLink href={paths.task(retryOf)} className={`${LINK_CLASS} font-mono text-accent-ink text-xs`}>
              {shortenHash(retryOf)}
            </AppLink>
          </DetailItem>
        )}
      </DetailList>
      {deliveries.length > 0 && (
        <Section title="Deliveries">
          <ul className="space-y-3 text-[13px]">
            {deliveries.map((delivery) => (
              <DeliveryRow key={delivery.id} delivery={delivery} />
            ))}
          </ul>
        </Section>
      )}
      <Section title="Raw JSON">
        <div>
          <JsonTree name="task" value={task} />
          <JsonTree name="events" value={events} />
        </div>
        <Button size="small" icon={Download} onClick={save}>
          Download
        </Button>
      </Section>
    </div>
  );
}

type DeliveryRowProps = { delivery: WebhookDelivery };

function DeliveryRow({ delivery: { origin, failures, error, deliveredAt, dueAt } }: DeliveryRowProps) {
  return (
    <li className="wrap-anywhere space-y-1">
      <p className="font-mono text-xs">{origin}</p>
      {failures > 0 ? (
        <>
          <StatusBadge tone="bad">{formatCount(failures, "failed attempt")}</StatusBadge>
          <p className="text-muted">
            {error} {dueAt && `The next is at ${formatExactTime(dueAt / 1000)}.`}
          </p>
        </>
      ) : deliveredAt && !dueAt ? (
        <StatusBadge tone="good">
          Delivered <RelativeTime seconds={deliveredAt / 1000} />
        </StatusBadge>
      ) : (
        <Badge>{dueAt ? "Sending" : "Nothing to send yet"}</Badge>
      )}
    </li>
  );
}
