import { CircleAlert, CircleCheck, Download } from "lucide-react";
import Link from "next/link";
import { Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { JsonTree } from "@/components/text/json-tree";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Hash, shorten } from "@/components/ui/copy";
import { Fact, Facts } from "@/components/ui/facts";
import { saveTextFile } from "@/components/ui/files";
import { counted, Name } from "@/components/ui/name";
import { exactTime, Time } from "@/components/ui/time";
import type { Delivery, TaskDetail } from "@/lib/a2a/model/monitor";

const LINK = "flex min-w-0 rounded hover:underline";

export function TaskFacts({ detail: { task, events, deliveries, own } }: { detail: TaskDetail }) {
  const { id, agent, caller, peer, contextId, dialect, createdAt } = task;
  const retryOf = events[0]?.type === "message" && events[0].retryOf;
  const save = () => saveTextFile(`task-${id}.json`, JSON.stringify({ task, events, deliveries }, null, 2));
  return (
    <div className="min-w-0 space-y-6">
      <Facts>
        <Fact name="Agent">
          <Link
            href={own ? paths.agent(agent, "a2a") : paths.tasksOf(agent)}
            prefetch={false}
            className={LINK}
          >
            <Name name={agent} />
          </Link>
        </Fact>
        <Fact name={peer ? "Peer" : "Caller"}>{peer ?? caller}</Fact>
        <Fact name="Dialect">{dialect === "legacy" ? "Legacy" : `A2A ${dialect}`}</Fact>
        <Fact name={peer ? "Sent" : "Arrived"}>
          <Time seconds={createdAt / 1000} />
        </Fact>
        <Fact name="Task">
          <Hash value={id} what="task’s id" />
        </Fact>
        <Fact name="Context">
          <Hash value={contextId} what="context’s id" />
        </Fact>
        {retryOf && (
          <Fact name="Retry of">
            <Link
              href={paths.task(retryOf)}
              prefetch={false}
              className={`${LINK} font-mono text-accent-ink text-xs`}
            >
              {shorten(retryOf)}
            </Link>
          </Fact>
        )}
      </Facts>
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

function DeliveryRow({ delivery: { origin, failures, error, deliveredAt, dueAt } }: { delivery: Delivery }) {
  return (
    <li className="wrap-anywhere space-y-1">
      <p className="font-mono text-xs">{origin}</p>
      {failures > 0 ? (
        <>
          <Badge tone="bad" icon={CircleAlert}>
            {counted(failures, "failed attempt")}
          </Badge>
          <p className="text-muted">
            {error} {dueAt && `The next is at ${exactTime(dueAt / 1000)}.`}
          </p>
        </>
      ) : deliveredAt && !dueAt ? (
        <Badge tone="good" icon={CircleCheck}>
          Delivered <Time seconds={deliveredAt / 1000} />
        </Badge>
      ) : (
        <Badge>{dueAt ? "Sending" : "Nothing to send yet"}</Badge>
      )}
    </li>
  );
}
