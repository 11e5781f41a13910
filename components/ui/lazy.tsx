import { type ComponentType, lazy, Suspense, useEffect, useState } from "react";
import { Notice } from "./notice";
import { Loading, Skeleton } from "./states";

const RETRY_MS = 2000;

const PLACEHOLDER = (
  <Loading what="this part" className="p-4 sm:p-6">
    <Skeleton className="h-40" />
  </Loading>
);

function ChunkLoadNotice() {
  return (
    <Notice tone="warn" className="m-4">
      This part could not be fetched from the console. It appears when the console is back. If the console has
      been upgraded, reload the page.
    </Notice>
  );
}

type PreloadableComponent<Props> = ComponentType<Props> & {
  /** Fetches the component's code early. Resolves to whether it has loaded. */
  preload(): Promise<boolean>;
};

/**
 * Like React's `lazy`, it suspends while the code loads. But if the fetch fails it shows `Fallback` and keeps
 * retrying, whereas `lazy` would stay failed until a reload.
 */
export function lazyWithRetry<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  Fallback: ComponentType<NoInfer<Props>> = ChunkLoadNotice,
): PreloadableComponent<Props> {
  let loaded: ComponentType<Props> | undefined;
  async function preload(): Promise<boolean> {
    try {
      loaded ??= await load();
    } catch (error) {
      if (!(error instanceof Error && error.name === "ChunkLoadError")) throw error;
    }
    return loaded !== undefined;
  }

  function Retrying(props: Props) {
    const [Loaded, setLoaded] = useState(() => loaded);
    useEffect(() => {
      if (Loaded) return;
      const timer = setInterval(() => preload().then(() => setLoaded(() => loaded)), RETRY_MS);
      return () => clearInterval(timer);
    }, [Loaded]);
    return Loaded ? <Loaded {...props} /> : <Fallback {...props} />;
  }
  const Suspending = lazy(() => preload().then(() => ({ default: Retrying }))) as ComponentType<Props>;

  function LazyComponent(props: Props) {
    const [Component] = useState(() => loaded ?? Suspending);
    return <Component {...props} />;
  }
  return Object.assign(LazyComponent, { preload });
}

/** `lazyWithRetry` with its own Suspense boundary, which shows a skeleton while the code loads. */
export function lazyWithSkeleton<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  const Loaded = lazyWithRetry(load);
  return (props) => (
    <Suspense fallback={PLACEHOLDER}>
      <Loaded {...props} />
    </Suspense>
  );
}
