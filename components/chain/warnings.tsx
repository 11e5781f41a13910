import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import type { RecordWarning } from "@/lib/client/records/warning";
import { isInRange } from "@/lib/client/settings/read-ranges";
import type { Settings } from "@/lib/client/settings/settings";

// Dismissals are stored as read ranges in the owner's settings, so they sync to every device.
const keyOf = (name: string): string => `warnings ${name}`;

export const undismissed = (
  settings: Settings | undefined,
  warnings: RecordWarning[] = [],
): RecordWarning[] =>
  warnings.filter(
    ({ name, position }) => !settings?.readRanges?.[keyOf(name)]?.some((range) => isInRange(position, range)),
  );

export const textOfWarnings = (warnings: RecordWarning[]): string =>
  warnings.map(({ message }) => message).join(" ");

export const toneOfWarnings = (warnings: RecordWarning[]) =>
  warnings.some(({ kind }) => kind === "exposed") ? "bad" : "warn";

type Props = { owner: Agent; warnings: RecordWarning[] | undefined };

export function DismissButton({ owner, warnings = [] }: Props) {
  const { settings } = useDesk();
  function dismiss(): void {
    for (const { name, position } of warnings)
      void settings.change(owner, {
        type: "read",
        key: keyOf(name),
        ranges: [{ from: position, to: position }],
      });
  }
  return (
    <Button size="small" onClick={dismiss}>
      Dismiss
    </Button>
  );
}

export function WarningsNotice({ owner, warnings, className }: Props & { className?: string }) {
  const open = undismissed(useAllSettings()[owner.identity.name], warnings);
  if (open.length === 0) return null;
  return (
    <Notice
      tone={toneOfWarnings(open)}
      className={className}
      action={<DismissButton owner={owner} warnings={open} />}
    >
      {textOfWarnings(open)}
    </Notice>
  );
}
