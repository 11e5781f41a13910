import { Switch as Radix } from "radix-ui";

type Props = { label: string; checked: boolean; onChange(checked: boolean): void };

export function Switch({ label, checked, onChange }: Props) {
  return (
    <Radix.Root
      aria-label={label}
      checked={checked}
      onCheckedChange={onChange}
      className="flex h-5 w-9 shrink-0 items-center rounded-full bg-line-strong p-0.5 transition data-[state=checked]:bg-accent"
    >
      <Radix.Thumb className="size-4 rounded-full bg-on-accent shadow-xs transition data-[state=checked]:translate-x-4" />
    </Radix.Root>
  );
}
