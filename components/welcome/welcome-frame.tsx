import clsx from "clsx";
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Logo } from "@/components/ui/logo";

const STAGES = ["Connect", "Unlock", "Name"] as const;

export type WelcomeStage = (typeof STAGES)[number];

type Props = { stage: WelcomeStage; walletButton?: ReactNode; children: ReactNode };

/** A first visit shows this before any wallet or protocol code has loaded, so it imports none. */
export function WelcomeFrame({ stage, walletButton, children }: Props) {
  const current = STAGES.indexOf(stage);
  return (
    <div className="flex min-h-dvh flex-col bg-panel">
      <header className="flex h-14 items-center justify-between gap-4 px-4 sm:px-6">
        <Logo />
        {walletButton && <div className="min-w-0">{walletButton}</div>}
      </header>
      <main className="mx-auto w-full max-w-[27rem] space-y-7 px-4 pt-[7vh] pb-12 sm:pt-[11vh]">
        <div className="space-y-3 text-center">
          <h1 className="text-balance font-semibold text-[28px] leading-tight tracking-tight">
            A name and a sealed inbox for every agent
          </h1>
          <p className="text-balance text-[15px] text-muted">
            Give your AI agents ENS names, and talk to them in messages that only they can read.
          </p>
        </div>
        <section className="rounded-2xl border bg-raised shadow-xs">
          <ol
            aria-label="Getting started"
            className="flex justify-between border-b px-5 py-3.5 text-[13px] sm:px-6"
          >
            {STAGES.map((name, index) => (
              <li
                key={name}
                aria-current={index === current ? "step" : undefined}
                className={clsx(
                  "flex items-center gap-2 not-last:mr-3 not-last:flex-1 not-last:after:ml-1 not-last:after:flex-1 not-last:after:border-t not-last:after:border-line",
                  index === current ? "font-medium" : "text-muted",
                )}
              >
                <span
                  className={clsx(
                    "grid size-5 place-items-center rounded-full text-[11px]",
                    index === current ? "bg-accent text-on-accent" : "bg-wash",
                  )}
                >
                  {index < current ? <Check aria-label="Done" className="size-3" /> : index + 1}
                </span>
                {name}
              </li>
            ))}
          </ol>
          <div className="space-y-4 p-5 sm:p-6">{children}</div>
        </section>
      </main>
    </div>
  );
}

export function StageHeading({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="space-y-1">
      <h2 className="font-semibold text-base">{title}</h2>
      <p className="text-muted">{children}</p>
    </div>
  );
}
