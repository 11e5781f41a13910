import { catchError } from "next/error";
import { type ComponentType, type ReactNode, useEffect } from "react";
import { ErrorFallback } from "@/components/ui/fallbacks";
import { lazyWithRetry } from "@/components/ui/lazy";
import { useCurrentUrl, useNextRouterSync } from "@/components/ui/routing/current-url";
import { openClientRoute } from "@/components/ui/routing/navigation";
import { type ClientRoute, matchClientRoute, paths } from "@/components/ui/routing/paths";
import { LazyMarkdownRenderer } from "@/components/ui/text/markdown";

const loadScreens = () => import("./client-screens");

const InboxLayout = lazyWithRetry(async () => (await loadScreens()).InboxLayout);

const SCREENS = {
  inbox: lazyWithRetry(async () => (await loadScreens()).EmptyInboxPane),
  requests: lazyWithRetry(async () => (await loadScreens()).RequestsPane),
  quarantine: lazyWithRetry(async () => (await loadScreens()).QuarantinePane),
  conversation: lazyWithRetry(async () => (await loadScreens()).ConversationPage),
  biomes: lazyWithRetry(async () => (await loadScreens()).BiomesPage),
  biome: lazyWithRetry(async () => (await loadScreens()).BiomePage),
} satisfies Record<ClientRoute, ComponentType>;

const ErrorBoundary = catchError((_: object, { error, reset }) => (
  <ErrorFallback error={error} reset={reset} />
));

/** Runs in the capture phase, before Next's `Link`, which ignores a click whose default is prevented. */
function onClick(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const opensElsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || link?.target;
  if (link?.href && !opensElsewhere && openClientRoute(link.href)) event.preventDefault();
}

/**
 * Renders the inbox and biome screens from the URL alone, and Next's page (`children`) for other URLs. Next's
 * router calls the server on each navigation, so it fails while the console is down.
 */
export function ClientRoutes({ children }: { children: ReactNode }) {
  const { pathname } = useCurrentUrl();
  useNextRouterSync();
  useEffect(() => {
    document.addEventListener("click", onClick, { capture: true });
    return () => document.removeEventListener("click", onClick, { capture: true });
  }, []);
  useEffect(() => {
    for (const part of [InboxLayout, LazyMarkdownRenderer, ...Object.values(SCREENS)]) part.preload();
  }, []);

  const route = matchClientRoute(pathname);
  if (!route) return children;
  const Screen = SCREENS[route];
  const screen = <Screen />;
  const inInbox = pathname.startsWith(paths.inbox);
  return <ErrorBoundary>{inInbox ? <InboxLayout>{screen}</InboxLayout> : screen}</ErrorBoundary>;
}
