import type { MachineView } from "@/components/session/machines/use-machines";
import { SelectField } from "@/components/ui/field";
import type { RunOn } from "@/lib/client/records/writes";
import { sameJson } from "@/lib/protocol/canonical-json";

const NOWHERE = "No machine";

/** Two machines may have one host name, so a repeat gets a number. */
export function describeRunOn(views: MachineView[], { machine, backend }: RunOn): string {
  const { name } = views.find((view) => view.machine.id === machine)?.machine ?? {};
  const position = views
    .filter((view) => view.machine.name === name)
    .findIndex((view) => view.machine.id === machine);
  return `${backend} on ${name}${position > 0 ? ` (${position + 1})` : ""}`;
}

type Props = {
  views: MachineView[];
  value: RunOn | null;
  onChange(value: RunOn | null): void;
  hint?: string;
};

/** Chooses a paired machine, and one of the back ends that it offers. */
export function RunOnField({ views, value, onChange, hint }: Props) {
  const offered = views.flatMap(
    ({ machine, report }) => report?.backends.map((backend) => ({ machine: machine.id, backend })) ?? [],
  );
  const choices = value && !offered.some((each) => sameJson(each, value)) ? [value, ...offered] : offered;
  const labelOf = (choice: RunOn) => describeRunOn(views, choice);
  return (
    <SelectField
      label="Run on"
      hint={hint}
      options={[NOWHERE, ...choices.map(labelOf)]}
      value={value ? labelOf(value) : NOWHERE}
      onChange={(label) => onChange(choices.find((choice) => labelOf(choice) === label) ?? null)}
    />
  );
}
