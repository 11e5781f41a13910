import clsx from "clsx";
import type { WaitingState } from "@/components/inbox/rounds/use-rounds";
import { Avatar } from "@/components/ui/avatar";
import type { BiomeHistory } from "@/lib/client/biomes/history";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { listRespondents, type Team } from "@/lib/protocol/team";
import { layOutGraph } from "../members/graph-layout";
import { describeTeam } from "./team-form-values";
import { useMemberWork } from "./use-member-work";
import { isAtWork, WorkRing } from "./work-ring";

/** More would not fit. Those at work are shown first, and the Members tab has all. */
const MAX_NODES = 10;

type Props = { team: Team; history: BiomeHistory; document: BiomeDocument; reader: string };

/** Beside a team's feed: the lead among its members, and who is working. */
export function TeamPanel({ team, history, document, reader }: Props) {
  const work = useMemberWork(history, document, reader);
  const all = listRespondents(document, team, "");
  const first = new Set([...all.filter((name) => work.has(name)), ...all].slice(0, MAX_NODES));
  const shown = all.filter((name) => first.has(name));
  const { points } = layOutGraph(shown.length);
  return (
    <aside
      aria-label="Team"
      className="w-72 shrink-0 space-y-4 overflow-y-auto border-l bg-panel p-4 max-xl:hidden"
    >
      <div className="relative aspect-square">
        <svg aria-hidden="true" className="absolute inset-0 size-full">
          {shown.map((name, index) => (
            <line
              key={name}
              x1="50%"
              y1="50%"
              x2={`${points[index]?.x}%`}
              y2={`${points[index]?.y}%`}
              strokeWidth={1.5}
              className={
                isAtWork(work.get(name)) ? "stroke-accent [stroke-dasharray:4_4]" : "stroke-line-strong"
              }
            />
          ))}
        </svg>
        <ul aria-label="Who is working">
          <TeamNode isLead name={team.lead} state={work.get(team.lead)} x={50} y={50} />
          {shown.map((name, index) => (
            <TeamNode
              key={name}
              name={name}
              state={work.get(name)}
              x={points[index]?.x ?? 0}
              y={points[index]?.y ?? 0}
            />
          ))}
        </ul>
      </div>
      {all.length > shown.length && (
        <p className="text-center text-muted text-xs">and {all.length - shown.length} more</p>
      )}
      <PanelText title="Goal" text={document.goal.slice(0, 600)} />
      <PanelText title="How it answers" text={describeTeam(team)} />
    </aside>
  );
}

function PanelText({ title, text }: { title: string; text: string }) {
  if (!text) return null;
  return (
    <div className="space-y-0.5 text-[13px]">
      <h2 className="font-medium">{title}</h2>
      <p className="wrap-anywhere text-muted">{text}</p>
    </div>
  );
}

type NodeProps = { name: string; state: WaitingState | undefined; x: number; y: number; isLead?: boolean };

function TeamNode({ name, state, x, y, isLead }: NodeProps) {
  const note = state ?? (isLead ? "Lead" : undefined);
  return (
    <li
      aria-label={`${name}, ${state ?? "Idle"}`}
      title={name}
      style={{ left: `${x}%`, top: `${y}%` }}
      className="absolute -translate-1/2 rounded-full bg-panel"
    >
      <Avatar name={name} size={isLead ? "large" : "medium"} />
      <WorkRing state={state} />
      <span
        className={clsx(
          "absolute left-1/2 max-w-20 -translate-x-1/2 rounded bg-panel px-1 text-center text-xs leading-tight",
          y < 45 ? "bottom-full mb-1.5" : "top-full mt-1.5",
        )}
      >
        <span className="block truncate">{name.split(".")[0]}</span>
        {note && (
          <span
            className={clsx(
              "block text-[11px]",
              !state ? "text-muted" : isAtWork(state) ? "text-accent-ink" : "text-warn",
            )}
          >
            {note}
          </span>
        )}
      </span>
    </li>
  );
}
