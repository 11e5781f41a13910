import { formatNumber } from "@/components/activity/format";
import { StateBadge } from "@/components/activity/state-badge";
import { useCurrentActivity } from "@/components/activity/use-turns";
import { AppLink, ButtonLink } from "@/components/ui/button";
import { formatDuration } from "@/components/ui/duration";
import { NameWithAvatar } from "@/components/ui/name";
import { Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { RowList } from "@/components/ui/table";
import { useNow } from "@/components/ui/time";
import { isOpenState } from "@/lib/client/activity/turn";
import { hourOf, sumUsage, type UsageTotals } from "@/lib/client/activity/usage";

const MAX_SHOWN = 8;

const FIGURES: [label: string, colour: string, of: (totals: UsageTotals) => number][] = [
  ["Turns", "bg-accent", ({ turns }) => turns],
  ["Failures", "bg-bad", ({ failed }) => failed],
  ["Tokens", "bg-accent", ({ input, output }) => input + output],
];

/** Who is busy with what, and the last day in figures. */
export function AtWork() {
  const { turns = [], usage = {} } = useCurrentActivity().data ?? {};
  const open = turns
    .filter(({ state }) => isOpenState(state))
    .sort((a, b) => Number(a.state === "queued") - Number(b.state === "queued"));
  const now = useNow(open.length > 0);
  const usages = Object.values(usage).flat();
  if (usages.length === 0 && open.length === 0) return null;
  const hours = Array.from({ length: 24 }, (_, index) => hourOf(Date.now()) - 23 + index);
  return (
    <Section
      title="At work"
      description="The figures cover the last 24 hours."
      action={<ButtonLink href={paths.activity}>All activity</ButtonLink>}
    >
      <dl className="grid grid-cols-3 gap-2 sm:gap-3">
        {FIGURES.map(([label, colour, of]) => {
          const values = hours.map((hour) => of(sumUsage(usages, hour, hour)));
          return (
            <div key={label} className="min-w-0 rounded-xl border p-3">
              <dt className="text-[13px] text-muted">{label}</dt>
              <dd className="truncate font-semibold text-base tabular-nums sm:text-xl">
                {formatNumber(values.reduce((sum, value) => sum + value))}
                <span aria-hidden className="mt-2 flex h-7 items-end gap-px">
                  {values.map((value, index) => (
                    <span
                      key={hours[index]}
                      className={`min-h-0.5 flex-1 rounded-[1px] ${value > 0 ? colour : "bg-line"}`}
                      style={{ height: `${(100 * value) / Math.max(1, ...values)}%` }}
                    />
                  ))}
                </span>
              </dd>
            </div>
          );
        })}
      </dl>
      <RowList label="Open turns">
        {open.slice(0, MAX_SHOWN).map(({ id, agent, question, state, startedAt }) => (
          <li key={id} className="relative hover:bg-panel">
            <span className="flex min-w-0 font-medium max-sm:basis-full sm:w-48">
              <NameWithAvatar name={agent} />
            </span>
            <AppLink
              href={paths.turn(id)}
              dir="auto"
              className="min-w-0 flex-1 truncate rounded text-muted after:absolute after:inset-0"
            >
              {question || "Empty message"}
            </AppLink>
            <span className="text-muted text-xs tabular-nums">
              {formatDuration(Math.max(1000, 1000 * Math.round((now - startedAt) / 1000)))}
            </span>
            <StateBadge state={state} />
          </li>
        ))}
        {open.length > MAX_SHOWN && (
          <li className="text-muted">And {formatNumber(open.length - MAX_SHOWN)} more.</li>
        )}
        {open.length === 0 && <li className="text-muted">No agent is busy right now.</li>}
      </RowList>
    </Section>
  );
}
