import clsx from "clsx";
import type { ReactNode } from "react";
import { useConsole } from "@/components/keys/use-console";
import { useAgentFilter } from "@/components/shell/acting-as";
import { Picker } from "@/components/ui/field";
import { SearchBox, useSearch } from "@/components/ui/search-box";
import { useSearchParam } from "@/components/ui/use-search-param";
import { TASK_STATES } from "@/lib/a2a/model/events";
import type { AgentStanding, Counts } from "@/lib/a2a/model/monitor";
import { STATES } from "./state-badge";
import type { Filter } from "./use-tasks";

type Option = [value: string, label: string];

/** Adds the URL's value if no option has it. Otherwise the picker would show "All" while filtering. */
const including = (value: string | undefined, options: Option[]): Option[] =>
  value === undefined || options.some(([each]) => each === value) ? options : [...options, [value, value]];

/** One option per caller. If several tokens share a label, the agent's name is appended to it. */
function callerOptions(standings: AgentStanding[]): Option[] {
  const all = standings.flatMap(({ agent, callers }) => callers.map((caller) => ({ ...caller, agent })));
  const options = all.map(({ id, label, agent }): Option => {
    const isShared = all.some((other) => other.label === label && other.id !== id);
    return [id, isShared ? `${label} (${agent})` : label];
  });
  return [...new Map(options)];
}

/** The task filter, which is kept in the URL, and all its controls except `TaskStateFilter`. */
export function useFiltering(standings: AgentStanding[]): { filter: Filter; controls: ReactNode } {
  const { names } = useConsole();
  const [typedState] = useSearchParam("state");
  const [agent, setAgent] = useAgentFilter();
  const [caller, setCaller] = useSearchParam("caller");
  const [peer, setPeer] = useSearchParam("peer");
  const { box, search } = useSearch();
  const state = TASK_STATES.find((each) => each === typedState);

  const chosen = standings.filter((standing) => !agent || standing.agent === agent);
  const callers = callerOptions(chosen);
  const elsewhere = callerOptions(standings).filter(([id]) => id === caller);
  const peers = [...new Set(chosen.flatMap((standing) => standing.peers.map(({ name }) => name)))];
  const asOption = (name: string): Option => [name, name];

  const controls = (
    <div className="flex flex-wrap gap-2">
      <SearchBox label="Search the tasks" className="sm:w-64" {...box} />
      <Picker
        label="Agent"
        all="All agents"
        options={including(agent, names.map(asOption))}
        value={agent}
        onChange={setAgent}
      />
      {(caller || !peer) && (
        <Picker
          label="Caller"
          all="All callers"
          options={including(caller, [...new Map([...callers, ...elsewhere])])}
          value={caller}
          onChange={setCaller}
        />
      )}
      {(peer || (!caller && peers.length > 0)) && (
        <Picker
          label="Peer"
          all="All peers"
          options={including(peer, peers.map(asOption))}
          value={peer}
          onChange={setPeer}
        />
      )}
    </div>
  );
  return {
    filter: { agent: names.filter((name) => !agent || name === agent), state, caller, peer, search },
    controls,
  };
}

export const totalOf = (counts: Counts): number =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

export function StateFilter({ state, counts }: { state: Filter["state"]; counts: Counts | undefined }) {
  const [, setState] = useSearchParam("state");
  return (
    <fieldset aria-label="State" className="flex flex-wrap gap-1">
      {[undefined, ...TASK_STATES].map((each) => (
        <button
          key={each ?? ""}
          type="button"
          aria-pressed={each === state}
          onClick={() => setState(each)}
          className={clsx(
            "h-7 rounded-lg px-2.5 text-[13px]",
            each === state ? "bg-wash font-medium" : "text-muted hover:text-ink",
          )}
        >
          {each ? STATES[each].label : "All"}{" "}
          <span className="ml-0.5 font-normal text-muted tabular-nums">
            {counts ? (each ? (counts[each] ?? 0) : totalOf(counts)).toLocaleString("en") : "–"}
          </span>
        </button>
      ))}
    </fieldset>
  );
}
