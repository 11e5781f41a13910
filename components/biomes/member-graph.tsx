import clsx from "clsx";
import { Crown, KeyRound, type LucideIcon, Minus, Orbit, Plus } from "lucide-react";
import { type KeyboardEvent, useMemo, useState } from "react";
import { Avatar } from "@/components/ui/avatar";
import { dragSource, dropTarget } from "./drag";
import { layOut } from "./graph-layout";
import { SeatLine } from "./member-table";
import { type Seat, STANDING_LABELS, type Staging, type Standing, toggleSeat } from "./use-staging";

const MARKS: Partial<Record<Standing, [LucideIcon, string]>> = {
  owner: [Crown, "bg-accent text-on-accent"],
  stale: [KeyRound, "bg-warn text-canvas"],
  joining: [Plus, "bg-good text-canvas"],
  leaving: [Minus, "bg-bad text-canvas"],
};

const EDGES: Record<Standing, string> = {
  owner: "stroke-line-strong",
  member: "stroke-line-strong",
  stale: "stroke-warn",
  joining: "stroke-good [stroke-dasharray:5_4]",
  leaving: "stroke-bad [stroke-dasharray:2_5]",
};

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** Centres a graph that overflows the screen, which would otherwise open on an empty corner. */
function scrollToMiddle(element: HTMLElement | null): void {
  element?.scrollTo(
    (element.scrollWidth - element.clientWidth) / 2,
    (element.scrollHeight - element.clientHeight) / 2,
  );
}

type Props = {
  staging: Staging;
  editable: boolean;
  /** The names that match the search. Other members are dimmed. */
  found: Set<string>;
};

export function MemberGraph({ staging, editable, found }: Props) {
  const { seats } = staging;
  const { points, labelWidth, minSide } = useMemo(() => layOut(seats.length), [seats.length]);
  const labelled = labelWidth > 0;
  const [chosen, setChosen] = useState<string>();
  const lit = seats.filter(({ name }) => found.has(name));
  const selected = lit.find(({ name }) => name === chosen) ?? lit[0];
  const placed = seats.map((seat, index) => ({ seat, ...(points[index] ?? { x: 50, y: 50 }) }));

  // The whole graph is one tab stop (roving tabindex). Arrow keys move among the members that match.
  function onKeyDown(event: KeyboardEvent<HTMLElement>, seat: Seat): void {
    if (editable && (event.key === "Delete" || event.key === "Backspace")) toggleSeat(staging, seat);
    const step = STEPS[event.key];
    const next = step && lit.at((lit.indexOf(seat) + step) % lit.length);
    if (!next) return;
    event.preventDefault();
    event.currentTarget.parentElement?.querySelectorAll("button")[seats.indexOf(next)]?.focus();
  }

  return (
    <div className="overflow-hidden rounded-xl border">
      <fieldset
        aria-label="Member graph"
        ref={scrollToMiddle}
        className="max-h-[44rem] min-w-0 overflow-auto py-3 bg-[radial-gradient(var(--color-line)_1px,transparent_1px)] bg-panel bg-size-[20px_20px]"
        {...(editable && dropTarget("candidate", (name) => staging.bringIn([name])))}
      >
        <div
          className="@container relative mx-auto aspect-square w-full max-w-[30rem]"
          style={{ minWidth: minSide }}
        >
          <svg aria-hidden="true" className="absolute inset-0 size-full">
            {placed
              .filter(
                ({ seat }) => labelled || seat === selected || !["member", "owner"].includes(seat.standing),
              )
              .map(({ seat, x, y }) => (
                <line
                  key={seat.name}
                  x1="50%"
                  y1="50%"
                  x2={`${x}%`}
                  y2={`${y}%`}
                  strokeWidth={1.5}
                  className={EDGES[seat.standing]}
                />
              ))}
          </svg>
          <Orbit
            aria-hidden
            className="absolute top-1/2 left-1/2 size-14 -translate-1/2 rounded-2xl bg-accent p-3.5 text-on-accent shadow-float"
          />
          {placed.map(({ seat, x, y }) => (
            <button
              key={seat.name}
              type="button"
              aria-label={`${seat.name}, ${STANDING_LABELS[seat.standing]}`}
              title={seat.name}
              tabIndex={seat === selected ? 0 : -1}
              onFocus={() => setChosen(seat.name)}
              onClick={() => setChosen(seat.name)}
              onKeyDown={(event) => onKeyDown(event, seat)}
              {...(editable && seat.standing !== "owner" && dragSource("member", seat.name))}
              style={{ left: `${x}%`, top: `${y}%` }}
              className={clsx(
                "absolute -translate-1/2 rounded-full border-2 bg-panel p-px",
                seat === selected ? "z-10 border-accent" : "border-transparent",
                !found.has(seat.name) && "opacity-20",
              )}
            >
              <Node seat={seat} labelWidth={labelWidth} above={y < 45} />
            </button>
          ))}
        </div>
      </fieldset>
      <div className="flex h-13 items-center gap-3 border-t px-3.5">
        {selected ? (
          <SeatLine seat={selected} staging={staging} editable={editable} />
        ) : (
          <span className="text-muted">No member matches.</span>
        )}
      </div>
    </div>
  );
}

function Node({
  seat: { name, standing },
  labelWidth,
  above,
}: {
  seat: Seat;
  labelWidth: number;
  above: boolean;
}) {
  const labelled = labelWidth > 0;
  const [Mark, colours] = MARKS[standing] ?? [];
  return (
    <>
      <span className={clsx("block", standing === "leaving" && "opacity-40")}>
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
            standing === "leaving" && "text-muted line-through",
          )}
        >
          {name}
        </span>
      )}
    </>
  );
}
