import { useRouter } from "next/navigation";
import { useCallback } from "react";
import { create } from "zustand";
import { writeUrl } from "./current-url";
import { matchClientRoute } from "./paths";

/** Counts clicks on links to the current URL, so that a screen can scroll to the target again. */
export const useSameUrlClickCount = create(() => 0);

/** Opens `href` through the History API, with no request. Returns false if it is not a client route. */
export function openClientRoute(href: string): boolean {
  const { location } = window;
  const url = new URL(href, location.href);
  if (url.origin !== location.origin || !matchClientRoute(url.pathname)) return false;
  const isOpen = url.pathname === location.pathname && url.search === location.search;
  writeUrl(url, { replace: isOpen });
  if (isOpen) useSameUrlClickCount.setState((count) => count + 1);
  return true;
}

/** Navigates to any screen. Unlike Next's router, it needs no server to open a client route. */
export function useNavigate(): (href: string) => void {
  const router = useRouter();
  return useCallback((href) => void (openClientRoute(href) || router.push(href)), [router]);
}
