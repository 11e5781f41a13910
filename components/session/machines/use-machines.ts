import { useQuery, useQueryClient } from "@tanstack/react-query";
import { isReportCurrent, type Machine } from "@/lib/client/machines/machines";
import type { RunOn } from "@/lib/client/records/writes";
import type { MachineReport } from "@/lib/protocol/pairing";
import { useSession } from "../unlocked-session";

const REFRESH_MS = 30_000;
/** How often a paired machine's report is read while no event stream announces it. */
const POLL_MS = 3000;

/** `report` is missing if it cannot be read. */
export type MachineView = { machine: Machine; report?: MachineReport; reportId: string; online: boolean };

/** The wallet's paired machines, each with what it last said that it runs. */
export function useMachines() {
  const { machines, events, walletIdentity } = useSession();
  return useQuery({
    queryKey: ["machines", walletIdentity.keys.publicKey],
    async queryFn(): Promise<MachineView[]> {
      const views = (await machines.list()).map(async (machine) => {
        const document = machines.reportOf(machine);
        const report = (await document.read().catch(() => undefined))?.value;
        return { machine, report, reportId: document.id, online: isReportCurrent(report) };
      });
      return Promise.all(views);
    },
    staleTime: POLL_MS,
    refetchInterval: ({ state }) => (state.data?.length && !events.covers() ? POLL_MS : REFRESH_MS),
  });
}

export function useReloadMachines(): () => Promise<void> {
  const queries = useQueryClient();
  return () => queries.invalidateQueries({ queryKey: ["machines"] });
}

/** Where an agent runs. `fromFile`: the machine's own file lists it, so the dashboard cannot move it. */
export type AgentPlacement = { view: MachineView; runOn: RunOn; fromFile: boolean };

export function findPlacement(views: MachineView[] = [], name: string): AgentPlacement | undefined {
  const placements = views.flatMap((view) => {
    const listed = view.machine.agents[name];
    const own = listed && view.report?.agents.find((agent) => agent.name === name && agent.keyFile);
    const backend = own?.backend ?? listed?.backend;
    return backend ? { view, runOn: { machine: view.machine.id, backend }, fromFile: own !== undefined } : [];
  });
  return placements.find(({ view }) => view.online) ?? placements[0];
}
