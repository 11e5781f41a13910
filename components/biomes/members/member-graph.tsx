import clsx from "clsx";
import { Crown, KeyRound, type LucideIcon, Minus, Orbit, Plus } from "lucide-react";
import { type KeyboardEvent, useMemo, useState } from "react";
import type { WaitingState } from "@/components/inbox/rounds/use-rounds";
import { Avatar } from "@/components/ui/avatar";
import { WorkRing } from "../team/work-ring";
import { dragSourceProps, dropTargetProps } from "./drag-and-drop";
import { layOutGraph } from "./graph-layout";
import { MemberSummary } from "./member-table";
import {
  type MemberStaging,
  STAGED_STATUS_LABELS,
  type StagedMember,
  type StagedMemberStatus,
  toggleMemberRemoval,
} from "./use-member-staging";

const STATUS_ICONS: Partial<Record<StagedMemberStatus, [LucideIcon, string]>> = {
  owner: [Crown, "bg-accent text-on-accent"],
  stale: [KeyRound, "bg-warn text-canvas"],
  joining: [Plus, "bg-good text-canvas"],
  leaving: [Minus, "bg-bad text-canvas"],
};

const EDGE_CLASSES: Record<StagedMemberStatus, string> = {
  owner: "stroke-line-strong",
  member: "stroke-line-strong",
  stale: "stroke-warn",
  joining: "stroke-good [stroke-dasharray:5_4]",
  leaving: "stroke-bad [stroke-dasharray:2_5]",
};

const ARROW_KEY_STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** Centres a graph that overflows the screen, which would otherwise open on an empty corner. */
function scrollToCentre(element: HTMLElement | null): void {
  element?.scrollTo(
    (element.scrollWidth - element.clientWidth) / 2,
    (element.scrollHeight - element.clientHeight) / 2,
  );
}

type Props = {
  staging: MemberStaging;
  editable: boolean;
  /** The names that match the search. Other members are dimmed. */
  matchingNames: Set<string>;
  /** The members that a round is waiting for. */
  work: Map<string, WaitingState>;
};

export function MemberGraph({ staging, editable, matchingNames, work }: Props) {
  const { members } = staging;
  const { points, labelWidth, minSide } = useMemo(() => layOutGraph(members.length), [members.length]);
  const labelled = labelWidth > 0;
  const [chosen, setChosen] = useState<string>();
  const matching = members.filter(({ name }) => matchingNames.has(name));
  const selected = matching.find(({ name }) => name === chosen) ?? matching[0];
  const placed = members.map((member, index) => ({ member, ...(points[index] ?? { x: 50, y: 50 }) }));
  const isUnchanged = ({ status }: StagedMember) => status === "member" || status === "owner";
  const edges = placed.filter(({ member }) => labelled || member === selected || !isUnchanged(member));

  // The whole graph is one tab stop (roving tabindex). Arrow keys move among the members that match.
  function onKeyDown(event: KeyboardEvent<HTMLElement>, member: StagedMember): void {
    if (editable && (event.key === "Delete" || event.key === "Backspace"))
      toggleMemberRemoval(staging, member);
    const step = ARROW_KEY_STEPS[event.key];
    const next = step && matching.at((matching.indexOf(member) + step) % matching.length);
    if (!next) return;
    event.preventDefault();
    event.currentTarget.parentElement?.querySelectorAll("button")[members.indexOf(next)]?.focus();
  }

  return (
    <div className="overflow-hidden rounded-xl border">
      <fieldset
        aria-label="Member graph"
        ref={scrollToCentre}
        className="max-h-[44rem] min-w-0 overflow-auto py-3 bg-[radial-gradient(var(--color-line)_1px,transparent_1px)] bg-panel bg-size-[20px_20px]"
        {...(editable && dropTargetProps("candidate", (name) => staging.stageAdd([name])))}
      >
        <div
          className="@container relative mx-auto aspect-square w-full max-w-[30rem]"
          style={{ minWidth: minSide }}
        >
          <svg aria-hidden="true" className="absolute inset-0 size-full">
            {edges.map(({ member, x, y }) => (
              <line
                key={member.name}
                x1="50%"
                y1="50%"
                x2={`${x}%`}
                y2={`${y}%`}
                strokeWidth={1.5}
                className={EDGE_CLASSES[member.status]}
              />
            ))}
          </svg>
          <Orbit
            aria-hidden
            className="absolute top-1/2 left-1/2 size-14 -translate-1/2 rounded-2xl bg-accent p-3.5 text-on-accent shadow-float"
          />
          {placed.map(({ member, x, y }) => (
            <button
              key={member.name}
              type="button"
              aria-label={[member.name, STAGED_STATUS_LABELS[member.status], work.get(member.name)]
                .filter(Boolean)
                .join(", ")}
              title={member.name}
              tabIndex={member === selected ? 0 : -1}
              onFocus={() => setChosen(member.name)}
              onClick={() => setChosen(member.name)}
              onKeyDown={(event) => onKeyDown(event, member)}
              {...(editable && member.status !== "owner" && dragSourceProps("member", member.name))}
              style={{ left: `${x}%`, top: `${y}%` }}
              className={clsx(
                "absolute -translate-1/2 rounded-full border-2 bg-panel p-px",
                member === selected ? "z-10 border-accent" : "border-transparent",
                !matchingNames.has(member.name) && "opacity-20",
              )}
            >
              <WorkRing state={work.get(member.name)} />
              <MemberNode member={member} labelWidth={labelWidth} above={y < 45} />
            </button>
          ))}
        </div>
      </fieldset>
      <div className="flex h-13 items-center gap-3 border-t px-3.5">
        {selected ? (
          <MemberSummary member={selected} staging={staging} editable={editable} />
        ) : (
          <span className="text-muted">No member matches.</span>
        )}
      </div>
    </div>
  );
}

type MemberNodeProps = { member: StagedMember; labelWidth: number; above: boolean };

function MemberNode({ member: { name, status }, labelWidth, above }: MemberNodeProps) {
  const labelled = labelWidth > 0;
  const [Mark, colours] = STATUS_ICONS[status] ?? [];
  return (
    <>
      <span className={clsx("block", status === "leaving" && "opacity-40")}>
        <Avatar name={name} size={labelled ? "medium" : "small"} />
      </span>
      {Mark && (
        <Mark
          aria-hidden
          strokeWidth={3}
          className={clsx("absolute -top-1 -right-1 size-4 rounded-full p-[3px]", colours)}
        />
      )}
      {labelled && (
        <span
          style={{ maxWidth: `${labelWidth}cqw` }}
          className={clsx(
            "absolute left-1/2 -translate-x-1/2 truncate rounded bg-panel px-1 text-xs",
            above ? "bottom-full mb-1.5" : "top-full mt-1.5",
            status === "leaving" && "text-muted line-through",
          )}
        >
          {name}
        </span>
      )}
    </>
  );
}
