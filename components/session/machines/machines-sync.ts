import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useStore } from "zustand";
import type { HubEvent } from "@/lib/client/events/event-hub";
import { isReportCurrent } from "@/lib/client/machines/machines";
import { describeKeyMismatch } from "@/lib/protocol/key-file";
import { useImportAgent } from "../keys/use-import-agent";
import { useSession } from "../unlocked-session";
import { type MachineView, useMachines, useReloadMachines } from "./use-machines";

const RETRY_MS = 10_000;

/** Adds the agents of paired machines' own files to the wallet's, and resends assignments that a machine lacks. */
export function MachinesSync(): null {
  const { events, records, machines, keyring, agentListState } = useSession();
  const { data: views = [] } = useMachines();
  const reload = useEffectEvent(useReloadMachines());
  const onEvent = useEffectEvent(({ type }: HubEvent) => {
    // No event says that a machine has stopped reporting, and an idle tab does not poll.
    const hasLapsed =
      type === "tick" && views.some(({ online, report }) => online && !isReportCurrent(report));
    if (type === "document" || type === "open" || hasLapsed) void reload();
  });
  useEffect(() => events.subscribe((event) => onEvent(event)), [events]);
  useEffect(() => records.onPublished(() => reload()), [records]);

  const importAgent = useImportAgent();
  // An agent that the user has removed must not come back, so the list of removals has to be known.
  const isListLoaded = useStore(agentListState, ({ loaded }) => loaded);
  const isKnown = (name: string) => keyring.identities.some((identity) => identity.name === name);
  const work = views.map((view) => {
    const files = keyFilesOf(view).filter(({ x25519 }) => !keyring.removed?.includes(x25519.publicKey));
    const unknown = files.filter((file) => !isKnown(file.ensName) && !describeKeyMismatch(file));
    const unnoted = files.filter((file) => machines.isNewOwnAgent(view.machine, file));
    const isBehind = view.report !== undefined && view.report.version < view.machine.version;
    return { ...view, isBehind, unknown, unnoted };
  });
  const due = work.filter(
    ({ unknown, unnoted, isBehind }) => isBehind || unknown.length + unnoted.length > 0,
  );
  const reloadNow = useReloadMachines();
  useQuery({
    queryKey: [
      "machine work",
      due.map(({ machine, unknown, unnoted }) => [
        machine.id,
        machine.version,
        unknown.length,
        unnoted.length,
      ]),
    ],
    async queryFn({ signal }) {
      for (const { machine, isBehind, unknown, unnoted } of due) {
        if (isBehind) await machines.send(machine);
        // One key file that is out of date must not hold up the others.
        await Promise.allSettled(unknown.map((file) => signal.aborted || importAgent(file)));
        if (unnoted.length === 0) continue;
        await machines.noteOwnAgents(machine.id, unnoted);
        await reloadNow();
      }
      return true;
    },
    enabled: isListLoaded && due.length > 0,
    refetchInterval: RETRY_MS,
    gcTime: 0,
  });
  return null;
}

const keyFilesOf = ({ report }: MachineView) =>
  report?.agents.flatMap(({ name, keyFile }) =>
    keyFile?.ensName === name && keyFile.privateKey ? keyFile : [],
  ) ?? [];
