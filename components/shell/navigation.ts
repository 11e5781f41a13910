import { useRouter } from "next/navigation";
import { useCallback } from "react";
import { create } from "zustand";
import { clientRouteOf } from "./paths";

/** Counts the clicks on links to the place that was already open, for a screen that then scrolls there again. */
export const useRevisits = create(() => 0);

/** Opens a client route through the History API, which Next follows with no request. It says whether `href` is one. */
export function openClientRoute(href: string): boolean {
  const { location, history } = window;
  const url = new URL(href, location.href);
  if (url.origin !== location.origin || !clientRouteOf(url.pathname)) return false;
  const isOpen = url.pathname === location.pathname && url.search === location.search;
  history[isOpen ? "replaceState" : "pushState"](null, "", url);
  if (isOpen) useRevisits.setState((count) => count + 1);
  return true;
}

/** Goes to any screen. Next's own router would wait for the console even on the way to a client route. */
export function useNavigate(): (href: string) => void {
  const router = useRouter();
  return useCallback((href) => void (openClientRoute(href) || router.push(href)), [router]);
}
