import clsx from "clsx";
import type { ReactNode } from "react";
import { useConsole } from "@/components/keys/use-console";
import { Picker } from "@/components/ui/field";
import { SearchBox, useSearch } from "@/components/ui/search-box";
import { useSearchParam } from "@/components/ui/use-search-param";
import { TASK_STATES } from "@/lib/a2a/model/events";
import type { AgentStanding } from "@/lib/a2a/model/monitor";
import { STATES } from "./state-badge";
import { countOf, type Filter } from "./use-tasks";

type Filtering = { filter: Filter; chosen: AgentStanding[]; controls: ReactNode };

/** The monitor's filter, which lives in the URL: its value, the agents that it lets through, and its controls. */
export function useFiltering(standings: AgentStanding[]): Filtering {
  const { names } = useConsole();
  const [typedState, setState] = useSearchParam("state");
  const [agent, setAgent] = useSearchParam("agent");
  const [caller, setCaller] = useSearchParam("caller");
  const { box, search } = useSearch();
  const state = TASK_STATES.find((each) => each === typedState);

  const chosen = standings.filter((standing) => !agent || standing.agent === agent);
  const callers = chosen.flatMap((standing) => standing.callers);
  const labels = new Map(
    standings.flatMap((standing) => standing.callers).map(({ id, label }) => [id, label]),
  );
  const counted = callers.filter(({ id }) => !caller || id === caller);

  const controls = (
    <>
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Search the tasks" className="sm:w-64" {...box} />
        <Picker
          label="Agent"
          all="All agents"
          options={names.map((name) => [name, name])}
          value={agent}
          onChange={setAgent}
        />
        <Picker
          label="Caller"
          all="All callers"
          options={[...labels].filter(([id]) => id === caller || callers.some((each) => each.id === id))}
          value={caller}
          onChange={setCaller}
        />
      </div>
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
              {countOf(counted, each).toLocaleString("en")}
            </span>
          </button>
        ))}
      </fieldset>
    </>
  );
  return {
    filter: { agent: names.filter((name) => !agent || name === agent), state, caller, search },
    chosen,
    controls,
  };
}
