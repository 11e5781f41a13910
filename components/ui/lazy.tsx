import { type ComponentType, lazy, Suspense, useState } from "react";
import { create } from "zustand";
import { withRetry } from "@/lib/network/retry";
import { Notice } from "./notice";
import { Loading } from "./states";

const RETRY_BACKOFF = { firstMs: 2000, maxMs: 8000 };

const isChunkLoadError = (error: unknown) => error instanceof Error && error.name === "ChunkLoadError";

export const LOADING_PLACEHOLDER = <Loading what="this part" className="p-4 sm:p-6" skeleton="h-40" />;

export function ChunkLoadNotice({ className }: { className?: string }) {
  return (
    <Notice tone="warn" className={className}>
      This part could not be fetched from the console. It appears when the console is back. If the console has
      been upgraded, reload the page.
    </Notice>
  );
}

/**
 * Like React's `lazy`, it suspends while the code loads. But if the fetch fails it shows `Fallback` and keeps
 * retrying, whereas `lazy` would stay failed until a reload. `preload` starts the fetch early.
 */
export function lazyWithRetry<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  Fallback: ComponentType<NoInfer<Props>> = () => <ChunkLoadNotice className="m-4" />,
): ComponentType<Props> & { preload(): void } {
  const useLoaded = create<{ Loaded?: ComponentType<Props> }>(() => ({}));
  let firstAttempt: Promise<unknown> | undefined;
  function preload(): Promise<unknown> {
    firstAttempt ??= new Promise((resolve, reject) => {
      const attempt = async () => useLoaded.setState({ Loaded: await load() });
      const options = { backoff: RETRY_BACKOFF, shouldRetry: isChunkLoadError, onRetry: resolve };
      withRetry(attempt, options).then(resolve, reject);
    });
    return firstAttempt;
  }

  function Retrying(props: Props) {
    const { Loaded = Fallback } = useLoaded();
    return <Loaded {...props} />;
  }
  const Suspending = lazy(() => preload().then(() => ({ default: Retrying }))) as ComponentType<Props>;

  function LazyComponent(props: Props) {
    const [Component] = useState(() => useLoaded.getState().Loaded ?? Suspending);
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
    <Suspense fallback={LOADING_PLACEHOLDER}>
      <Loaded {...props} />
    </Suspense>
  );
}
