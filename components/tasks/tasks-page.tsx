"use client";

import { ListChecks } from "lucide-react";
import Link from "next/link";
import { Loaded } from "@/components/chain/loaded";
import { curlLine } from "@/components/endpoint/commands";
import { useDesk } from "@/components/keys/desk";
import { PageBody, PageHeader } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button";
import { Snippet } from "@/components/ui/copy";
import { EmptyState } from "@/components/ui/states";
import { endpointPath } from "@/lib/a2a/model/endpoint";
import { hostedDemoAgents } from "@/lib/network/descriptor";
import { Monitor } from "./monitor";
import { useStandings } from "./use-tasks";

export function TasksPage() {
  const standings = useStandings({ live: true });
  if (standings.data?.some(({ callers, peers }) => callers.length + peers.length > 0))
    return <Monitor standings={standings.data} />;
  return (
    <>
      <PageHeader title="Tasks" />
      {standings.data ? (
        <NoTasks />
      ) : (
        <PageBody>
          <Loaded query={standings} what="the tasks">
            {() => null}
          </Loaded>
        </PageBody>
      )}
    </>
  );
}

function NoTasks() {
  const { url, descriptor, keyring } = useDesk();
  const [demo] = hostedDemoAgents(descriptor);
  const action = (
    <>
      {demo && <Snippet what="command" text={curlLine(url + endpointPath(demo))} />}
      <Link
        href={paths.agent(keyring.identities[0]?.name ?? "", "a2a")}
        className={buttonClass({ look: "primary" })}
      >
        Set up an endpoint
      </Link>
    </>
  );
  return (
    <EmptyState icon={ListChecks} title="No tasks yet" action={action}>
      Any A2A client can give your agents work, and it shows here as it happens.
      {demo && ` To try it, run this line, which asks ${demo}.`}
    </EmptyState>
  );
}
