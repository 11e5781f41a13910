import { Check } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";

export function Menu({ trigger, children }: { trigger: ReactNode; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 max-h-(--radix-dropdown-menu-content-available-height) min-w-56 max-w-80 overflow-y-auto rounded-xl border bg-raised p-1 shadow-float outline-none motion-safe:animate-appear"
        >
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

type ItemProps = { icon: ReactNode; label: string; checked?: boolean; onSelect(): void };

export function MenuItem({ icon, label, checked, onSelect }: ItemProps) {
  const Item = checked === undefined ? DropdownMenu.Item : DropdownMenu.CheckboxItem;
  return (
    <Item
      {...(checked !== undefined && { checked })}
      onSelect={onSelect}
      className="flex h-8 pointer-coarse:h-11 cursor-pointer items-center gap-2 rounded-lg px-2 outline-none data-highlighted:bg-wash"
    >
      <span className="flex w-5 justify-center text-muted [&>svg]:size-4">{icon}</span>
      <span className="flex-1 truncate">{label}</span>
      {checked && <Check aria-hidden className="size-4 text-accent-ink" />}
    </Item>
  );
}

export function MenuSeparator() {
  return <DropdownMenu.Separator className="-mx-1 my-1 border-t" />;
}
