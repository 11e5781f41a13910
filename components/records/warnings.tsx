import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import type { RecordWarning } from "@/lib/client/records/warning";
import { isInReadRange } from "@/lib/client/settings/read-ranges";
import type { Settings } from "@/lib/client/settings/settings";

// Dismissals are stored as read ranges in the owner's settings, so they sync to every device.
const keyOf = (name: string): string => `warnings ${name}`;

export function filterUndismissed(
  settings: Settings | undefined,
  warnings: RecordWarning[] = [],
): RecordWarning[] {
  const isDismissed = ({ name, position }: RecordWarning) =>
    settings?.readRanges?.[keyOf(name)]?.some((range) => isInReadRange(position, range));
  return warnings.filter((warning) => !isDismissed(warning));
}

export const formatWarnings = (warnings: RecordWarning[]): string =>
  warnings.map(({ message }) => message).join(" ");

export const getWarningsTone = (warnings: RecordWarning[]) =>
  warnings.some(({ kind }) => kind === "exposed") ? "bad" : "warn";

type Props = { owner: Agent; warnings: RecordWarning[] | undefined };

export function DismissWarningsButton({ owner, warnings = [] }: Props) {
  const { settings } = useSession();
  function dismiss(): void {
    for (const { name, position: at } of warnings)
      void settings.change(owner, { type: "read", key: keyOf(name), ranges: [{ from: at, to: at }] });
  }
  return (
    <Button size="small" onClick={dismiss}>
      Dismiss
    </Button>
  );
}

export function RecordWarningsNotice({ owner, warnings, className }: Props & { className?: string }) {
  const active = filterUndismissed(useAllSettings()[owner.identity.name], warnings);
  if (active.length === 0) return null;
  const action = <DismissWarningsButton owner={owner} warnings={active} />;
  return (
    <Notice tone={getWarningsTone(active)} className={className} action={action}>
      {formatWarnings(active)}
    </Notice>
  );
}
