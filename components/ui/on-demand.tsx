import { type ComponentType, lazy, type ReactNode, Suspense } from "react";
import { Loading, Skeleton } from "./states";

const PLACEHOLDER = (
  <Loading what="this part" className="p-4 sm:p-6">
    <Skeleton className="h-40" />
  </Loading>
);

/** A component whose code is fetched when it is first shown. */
export function onDemand<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  fallback: ReactNode = PLACEHOLDER,
): ComponentType<Props> {
  const Loaded = lazy(async () => ({ default: await load() })) as ComponentType<Props>;
  return (props) => (
    <Suspense fallback={fallback}>
      <Loaded {...props} />
    </Suspense>
  );
}
