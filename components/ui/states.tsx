import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

type EmptyProps = { icon: LucideIcon; title: string; action?: ReactNode; children: ReactNode };

export function EmptyState({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="m-auto flex max-w-xl flex-col items-center gap-1.5 p-6 text-center">
      <span className="mb-2 grid size-11 place-items-center rounded-xl border bg-panel text-muted">
        <Icon aria-hidden className="size-5" />
      </span>
      <h2 className="wrap-anywhere font-semibold text-[15px]">{title}</h2>
      <p className="wrap-anywhere max-w-84 text-balance text-muted">{children}</p>
      {action && <div className="mt-3 flex flex-wrap justify-center gap-x-2 gap-y-3">{action}</div>}
    </div>
  );
}

export function Skeleton({ className }: { className: string }) {
  return <div className={clsx("rounded-lg bg-wash motion-safe:animate-pulse", className)} />;
}

type LoadingProps = { what: string; className?: string; skeleton?: string | string[]; children?: ReactNode };

/** Tells a screen reader what skeletons stand for. Pass them as children, or their classes as `skeleton`. */
export function Loading({ what, className, skeleton = [], children }: LoadingProps) {
  // biome-ignore lint/suspicious/noArrayIndexKey: skeletons are interchangeable
  const skeletons = [skeleton].flat().map((each, index) => <Skeleton key={index} className={each} />);
  return (
    <div role="status" aria-label={`Loading ${what}`} className={className}>
      {children ?? skeletons}
    </div>
  );
}

export function Spinner({ className = "size-4" }: { className?: string }) {
  return <LoaderCircle aria-hidden className={clsx("shrink-0 motion-safe:animate-spin", className)} />;
}
