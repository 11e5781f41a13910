import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatError } from "@/lib/network/errors";
import { TONE_CLASSES, type Tone } from "./badge";

const ICONS = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

type Props = { tone?: Tone; action?: ReactNode; className?: string; children: ReactNode };

/** An error in a form or dialog is the result of a click, so the user must be able to see it. */
function scrollIntoViewInForm(element: HTMLElement | null): void {
  if (element?.closest("form, [role=dialog]")) element.scrollIntoView({ block: "nearest" });
}

export function Notice({ tone = "neutral", action, className, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div
      ref={tone === "bad" ? scrollIntoViewInForm : undefined}
      role={tone === "bad" ? "alert" : "status"}
      className={clsx(
        "flex flex-wrap items-center gap-x-3 gap-y-2 rounded-lg px-3 py-2 text-[13px] scroll-mt-4 scroll-mb-16",
        TONE_CLASSES[tone],
        className,
      )}
    >
      <div className="flex min-w-0 flex-1 basis-48 gap-2">
        <Icon aria-hidden className="mt-0.5 size-4 shrink-0" />
        <div className="wrap-anywhere min-w-0">{children}</div>
      </div>
      {action && <div className="flex gap-2 text-ink">{action}</div>}
    </div>
  );
}

export function ErrorNotice({ error, ...rest }: Omit<Props, "tone" | "children"> & { error: unknown }) {
  if (!error) return null;
  const text = formatError(error);
  return (
    // Keyed by text, so that a new error remounts the notice, which is scrolled to and announced.
    <Notice key={text} tone="bad" {...rest}>
      {text}
    </Notice>
  );
}
