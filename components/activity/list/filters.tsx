import clsx from "clsx";
import type { ReactNode } from "react";
import { useAgentFilter } from "@/components/session/acting-as";
import { useConsoleApi } from "@/components/session/hooks/use-console";
import { FilterSelect } from "@/components/ui/field";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import { SearchBox, useUrlSearch } from "@/components/ui/search-box";
import { TASK_STATES } from "@/lib/a2a/task/events";
import type { AgentTaskCounts, CountsByState } from "@/lib/api/monitor";
import { TURN_SOURCES, type TurnSource } from "@/lib/client/activity/turn";
import { SOURCE_STYLES } from "../format";
import { type ActivityState, STATE_STYLES } from "../state-badge";
import type { TaskListFilter } from "../use-tasks";

type Option = [value: string, label: string];

/** Adds the URL's value if no option has it. Otherwise the picker would show "All" while filtering. */
const withCurrentValue = (value: string | undefined, options: Option[]): Option[] =>
  value === undefined || options.some(([each]) => each === value) ? options : [...options, [value, value]];

const asOption = (name: string): Option => [name, name];

/** Tasks has its own path, so a change of source may navigate. Other filters do not carry over. */
export function AgentAndSourceFilters({ source }: { source: TurnSource | undefined }) {
  const { names } = useConsoleApi();
  const [agent, setAgent] = useAgentFilter();
  const [agentParam] = useSearchParam("agent");
  const [, setSource] = useSearchParam("source");
  const navigate = useNavigate();
  function chooseSource(next: string | undefined): void {
    const query = new URLSearchParams({
      ...(agentParam && { agent: agentParam }),
      ...(next && next !== "task" && { source: next }),
    });
    if (source === "task" || next === "task")
      navigate(`${next === "task" ? paths.tasks : paths.activity}?${query}`);
    else setSource(next);
  }
  return (
    <>
      <FilterSelect
        label="Agent"
        allLabel="All agents"
        options={withCurrentValue(agent, names.map(asOption))}
        value={agent}
        onChange={setAgent}
      />
      <FilterSelect
        label="Source"
        allLabel="All sources"
        options={TURN_SOURCES.map((each) => [each, SOURCE_STYLES[each].plural])}
        value={source}
        onChange={chooseSource}
      />
    </>
  );
}

/** One option per caller. If several tokens share a label, the agent's name is appended to it. */
function callerOptions(summaries: AgentTaskCounts[]): Option[] {
  const all = summaries.flatMap(({ agent, callers }) => callers.map((caller) => ({ ...caller, agent })));
  const options = all.map(({ id, label, agent }): Option => {
    const isShared = all.some((other) => other.label === label && other.id !== id);
    return [id, isShared ? `${label} (${agent})` : label];
  });
  return [...new Map(options)];
}

/** The task filter, which is kept in the URL, and all its controls except `StateFilter`. */
export function useTaskFilter(summaries: AgentTaskCounts[]): { filter: TaskListFilter; controls: ReactNode } {
  const { names } = useConsoleApi();
  const [stateParam] = useSearchParam("state");
  const [agent] = useAgentFilter();
  const [caller, setCaller] = useSearchParam("caller");
  const [peer, setPeer] = useSearchParam("peer");
  const { box, search } = useUrlSearch();
  const state = TASK_STATES.find((each) => each === stateParam);

  const chosen = summaries.filter((summary) => !agent || summary.agent === agent);
  const callers = callerOptions(chosen);
  const selectedCaller = callerOptions(summaries).filter(([id]) => id === caller);
  const peers = [...new Set(chosen.flatMap((summary) => summary.peers.map(({ name }) => name)))];

  const controls = (
    <div className="flex flex-wrap gap-2">
      <SearchBox label="Search the tasks" className="sm:w-64" {...box} />
      <AgentAndSourceFilters source="task" />
      {(caller || !peer) && (
        <FilterSelect
          label="Caller"
          allLabel="All callers"
          options={withCurrentValue(caller, [...new Map([...callers, ...selectedCaller])])}
          value={caller}
          onChange={setCaller}
        />
      )}
      {(peer || (!caller && peers.length > 0)) && (
        <FilterSelect
          label="Peer"
          allLabel="All peers"
          options={withCurrentValue(peer, peers.map(asOption))}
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

export const sumTaskCounts = (counts: CountsByState): number =>
  Object.values(counts).reduce((sum, count) => sum + count, 0);

type Props = {
  states: readonly ActivityState[];
  state: ActivityState | undefined;
  /** `null` while they load. Sealed turns have none, because the console cannot count them by state. */
  counts?: Partial<Record<ActivityState, number>> | null;
};

export function StateFilter({ states, state, counts }: Props) {
  const [, setState] = useSearchParam("state");
  return (
    <fieldset aria-label="State" className="flex flex-wrap gap-1">
      {[undefined, ...states].map((each) => (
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
          {each ? STATE_STYLES[each].label : "All"}{" "}
          {counts !== undefined && (
            <span className="ml-0.5 font-normal text-muted tabular-nums">
              {counts ? (each ? (counts[each] ?? 0) : sumTaskCounts(counts)).toLocaleString("en") : "–"}
            </span>
          )}
        </button>
      ))}
    </fieldset>
  );
}
