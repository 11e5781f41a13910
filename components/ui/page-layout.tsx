import clsx from "clsx";
import { Tabs } from "radix-ui";
import { type ReactNode, useState } from "react";
import { DrawerButton } from "./drawer-button";
import { useSearchParam } from "./hooks/use-search-param";

type HeaderProps = { title: string; icon?: ReactNode; children?: ReactNode };

export function PageHeader({ title, icon, children }: HeaderProps) {
  return (
    <header className="flex min-h-14 shrink-0 flex-wrap items-center justify-end gap-x-2.5 gap-y-2 border-b px-4 py-2 sm:px-6">
      <DrawerButton />
      {icon}
      <h1 className="min-w-0 flex-1 basis-20 truncate font-semibold text-[15px]">{title}</h1>
      {children}
    </header>
  );
}

export function PageBody({ narrow = false, children }: { narrow?: boolean; children: ReactNode }) {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      <div className={clsx("space-y-8 p-4 pb-12 sm:p-6", narrow ? "max-w-3xl" : "max-w-6xl")}>{children}</div>
    </div>
  );
}

type SectionProps = { title: string; description?: ReactNode; action?: ReactNode; children?: ReactNode };

export function Section({ title, description, action, children }: SectionProps) {
  return (
    <section aria-label={title} className="space-y-3">
      <div className="flex flex-wrap items-end gap-x-6 gap-y-2">
        <div className="min-w-0 flex-1 basis-64">
          <h2 className="font-semibold">{title}</h2>
          {description && <p className="wrap-anywhere mt-0.5 text-[13px] text-muted">{description}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

type Tab = { id: string; label: string; badge?: ReactNode; content: ReactNode };

/** The selected tab is kept in `?tab=`. The first tab is the default. */
export function PageTabs({ tabs }: { tabs: Tab[] }) {
  const [tabParam, setTabParam] = useSearchParam("tab");
  // Hides the focus ring after a click: Radix focuses by script, which browsers may treat as keyboard use.
  const [clicked, setClicked] = useState<string>();
  const current = tabs.find(({ id }) => id === tabParam) ?? tabs[0];
  return (
    <Tabs.Root
      value={current?.id}
      onValueChange={setTabParam}
      activationMode="manual"
      className="flex min-h-0 flex-1 flex-col"
    >
      <Tabs.List className="flex shrink-0 overflow-x-auto border-b px-1.5 sm:px-3.5">
        {tabs.map(({ id, label, badge }) => (
          <Tabs.Trigger
            key={id}
            value={id}
            onPointerDown={() => setClicked(id)}
            onBlur={() => setClicked((last) => (last === id ? undefined : last))}
            className={clsx(
              "group shrink-0 rounded-lg px-2.5 text-muted -outline-offset-4 hover:text-ink data-[state=active]:font-medium data-[state=active]:text-ink",
              id === clicked && "outline-none",
            )}
          >
            <span className="flex h-10 items-center gap-1.5 whitespace-nowrap border-transparent border-b-2 group-data-[state=active]:border-accent">
              {label} {badge}
            </span>
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {tabs.map(({ id, content }) => (
        <Tabs.Content
          key={id}
          value={id}
          className="flex min-h-0 flex-1 flex-col outline-none data-[state=inactive]:hidden"
        >
          {content}
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
