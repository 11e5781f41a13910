import { catchError } from "next/error";
import { usePathname } from "next/navigation";
import { type ComponentType, type ReactNode, useEffect } from "react";
import { Renderer } from "@/components/text/markdown";
import { lazily } from "@/components/ui/on-demand";
import { Crashed } from "./fallbacks";
import { openClientRoute } from "./navigation";
import { type ClientRoute, clientRouteOf, paths } from "./paths";

const PRELOAD_RETRY_MS = 5000;

const InboxLayout = lazily(async () => (await import("@/components/inbox/inbox-layout")).InboxLayout);

const SCREENS = {
  inbox: lazily(async () => (await import("@/components/inbox/no-conversation")).NoConversation),
  requests: lazily(async () => (await import("@/components/inbox/requests")).Requests),
  quarantine: lazily(async () => (await import("@/components/inbox/quarantine")).Quarantine),
  conversation: lazily(async () => (await import("@/components/inbox/conversation-page")).ConversationPage),
  biomes: lazily(async () => (await import("@/components/biomes/biomes-page")).BiomesPage),
  biome: lazily(async () => (await import("@/components/biomes/biome-page")).BiomePage),
} satisfies Record<ClientRoute, ComponentType>;

const ErrorBoundary = catchError((_: object, { error, reset }) => <Crashed error={error} reset={reset} />);

/** Runs before a `Link`'s own handler, which leaves alone a click whose default is prevented. */
function onClick(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const opensElsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || link?.target;
  if (link?.href && !opensElsewhere && openClientRoute(link.href)) event.preventDefault();
}

/**
 * Shows the inbox and the biomes by the URL alone, and Next's page, `children`, for any other. Next asks the server
 * at each navigation, so with its router no conversation would open while the console is down.
 */
export function ClientRoutes({ children }: { children: ReactNode }) {
  const pathname = usePathname();
  useEffect(() => {
    document.addEventListener("click", onClick, { capture: true });
    return () => document.removeEventListener("click", onClick, { capture: true });
  }, []);
  useEffect(() => {
    async function preload(): Promise<void> {
      const parts = [InboxLayout, Renderer, ...Object.values(SCREENS)];
      if ((await Promise.all(parts.map((part) => part.preload()))).every(Boolean)) clearInterval(timer);
    }
    const timer = setInterval(preload, PRELOAD_RETRY_MS);
    void preload();
    return () => clearInterval(timer);
  }, []);

  const route = clientRouteOf(pathname);
  if (!route) return children;
  const Screen = SCREENS[route];
  return (
    <ErrorBoundary>
      {pathname.startsWith(paths.inbox) ? (
        <InboxLayout>
          <Screen />
        </InboxLayout>
      ) : (
        <Screen />
      )}
    </ErrorBoundary>
  );
}
