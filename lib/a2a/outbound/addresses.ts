/** True for a loopback or wildcard host, such as `localhost` or `0.0.0.0`. */
export const isLocalHost = (hostname: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0|\[::\])$/.test(hostname);

/** A container's or a private network's name or address. */
const INTERNAL_HOST =
  /^[^.[]+$|\.(local|internal|svc)$|^(10\.\d+|172\.(1[6-9]|2\d|3[01])|192\.168)\.\d+\.\d+$/;

export const trimTrailingSlash = (path: string): string => path.replace(/\/+$/, "");

/**
 * The URLs to try, best first, for a card that was found under `base` and gives the URL `advertised`. A
 * server behind `docker -p` or a proxy advertises the address that it listens on, without the outer port,
 * scheme or path prefix, so the URL where its card was found is more reliable.
 */
export function candidateUrls(advertised: URL, base: URL): string[] {
  const sameHost = advertised.hostname === base.hostname;
  const local = isLocalHost(advertised.hostname);
  // No framework advertises an HTTPS URL by default, so this one was configured on purpose.
  const deliberate =
    sameHost && !local && advertised.protocol === "https:" && advertised.origin !== base.origin;
  if (deliberate || !(sameHost || local || INTERNAL_HOST.test(advertised.hostname))) return [advertised.href];

  const [mount, path] = [trimTrailingSlash(base.pathname), trimTrailingSlash(advertised.pathname)];
  const atBase = (pathname: string) => base.origin + pathname + advertised.search;
  const unmounted = atBase(advertised.pathname);
  const mounted = atBase(path && mount.endsWith(path) ? mount : mount + advertised.pathname);
  const underBase = `${path}/`.startsWith(`${mount}/`)
    ? [unmounted]
    : advertised.origin === base.origin && path !== "" && !mount.endsWith(path)
      ? [unmounted, mounted]
      : [mounted, unmounted];
  // A remote card must not aim calls at this machine, nor move them from HTTPS to plain HTTP.
  const unsafe =
    (local && !isLocalHost(base.hostname)) || (base.protocol === "https:" && advertised.protocol === "http:");
  return [...new Set(unsafe ? underBase : [...underBase, advertised.href])];
}
