// Next applies a History API change in a transition, so the old screen stays live for a while, and anything
// typed meanwhile would go to the wrong conversation or agent. This module applies the change at once.

import { usePathname, useSearchParams } from "next/navigation";
import { useLayoutEffect } from "react";
import { create } from "zustand";

/** The URL that was last written, until Next has caught up with it. */
const usePendingUrl = create<{ url?: URL }>(() => ({}));

const clearPendingUrl = (): void => usePendingUrl.setState({ url: undefined });

/** Changes the URL with no server request. With `replace`, it adds no history entry. */
export function writeUrl(url: URL, { replace = false } = {}): void {
  window.history[replace ? "replaceState" : "pushState"](null, "", url);
  usePendingUrl.setState({ url });
}

export function useCurrentUrl(): Pick<URL, "pathname" | "searchParams"> {
  const fromNext = { pathname: usePathname(), searchParams: useSearchParams() };
  return usePendingUrl(({ url }) => url) ?? fromNext;
}

/** Hands the URL back to Next once Next matches the address bar. Call it once, above every screen. */
export function useNextRouterSync(): void {
  const [pathname, searchParams, { url }] = [usePathname(), useSearchParams(), usePendingUrl()];
  useLayoutEffect(() => {
    if (!url) return;
    const shown = new URL(window.location.href);
    if (pathname === shown.pathname && `${searchParams}` === `${shown.searchParams}`) clearPendingUrl();
    window.addEventListener("popstate", clearPendingUrl);
    return () => window.removeEventListener("popstate", clearPendingUrl);
  }, [pathname, searchParams, url]);
}
