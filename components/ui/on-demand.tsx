import { type ComponentType, lazy, Suspense } from "react";
import { Loading, Skeleton } from "./states";

const PLACEHOLDER = (
  <Loading what="this part" className="p-4 sm:p-6">
    <Skeleton className="h-40" />
  </Loading>
);

/** A component whose code is fetched when it is first shown. It suspends meanwhile. */
export const lazily = <Props,>(load: () => Promise<ComponentType<Props>>) =>
  lazy(async () => ({ default: await load() }));

/** The same, for a part of a screen, which shows a placeholder meanwhile. */
export function onDemand<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  const Loaded = lazily(load) as ComponentType<Props>;
  return (props) => (
    <Suspense fallback={PLACEHOLDER}>
      <Loaded {...props} />
    </Suspense>
  );
}
