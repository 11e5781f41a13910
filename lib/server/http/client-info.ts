import type { IncomingMessage } from "node:http";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import proxyAddress from "proxy-addr";

/** Who made a request. Route handlers cannot see the socket, so the HTTP server passes this in a header. */
export type ClientInfo = {
  /** The client is a program or one of our own pages on this machine, with no proxy in between. */
  local: boolean;
  /** The origin to use in the URLs that the console gives out. */
  origin: string;
  /** The hosts that a sign-in message may name. */
  signInHosts: string[];
  /** The client's IP address. Forwarding headers count only where trusted proxies wrote them. */
  address: string;
  requestId?: number;
};

export const CLIENT_INFO_HEADER = "x-hermes-caller";

const FORWARDING_HEADER =
  /^(forwarded|via|x-forwarded-.*|x-real-ip|x-client-ip|true-client-ip|cf-connecting-ip)$/;

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8, "ipv4");
loopback.addAddress("::1", "ipv6");

const normalizeHost = (host: string): string => host.replace(/^\[|\]$/g, "").replace(/^::ffff:(?=\d+\.)/, "");

export function isLoopback(host: string): boolean {
  // Each request checks the common case twice, so it skips the slower `BlockList` look-up.
  if (host === "127.0.0.1") return true;
  const version = isIP(normalizeHost(host));
  return version === 0
    ? host === "localhost"
    : loopback.check(normalizeHost(host), version === 4 ? "ipv4" : "ipv6");
}

const MACHINE_NAMES = [hostname().toLowerCase(), `${hostname().toLowerCase()}.local`];

export type SocketRequest = Pick<IncomingMessage, "headers"> & {
  socket: { remoteAddress?: string; localAddress?: string };
};

export type ProxyTrust = ReturnType<typeof proxyAddress.compile>;

export function identifyClient(
  request: SocketRequest,
  publicUrl: string | undefined,
  trusts: ProxyTrust = () => false,
): ClientInfo {
  const { headers, socket } = request;
  const forwarded = socket.remoteAddress && normalizeHost(proxyAddress(request as IncomingMessage, trusts));
  const hostUrl = URL.parse(`http://${headers.host ?? ""}`);
  // The client controls the Host header, so it is trusted only if it names this machine.
  const ownNames = [normalizeHost(socket.localAddress ?? ""), ...MACHINE_NAMES];
  const isOwnHost =
    hostUrl && (isLoopback(hostUrl.hostname) || ownNames.includes(normalizeHost(hostUrl.hostname)));
  const local =
    publicUrl === undefined &&
    hostUrl !== null &&
    isLoopback(socket.remoteAddress ?? "") &&
    isLoopback(hostUrl.hostname) &&
    !Object.keys(headers).some((name) => FORWARDING_HEADER.test(name)) &&
    (headers.origin === undefined || headers.origin === hostUrl.origin);
  return {
    local,
    origin: publicUrl ?? hostUrl?.origin ?? "http://localhost",
    signInHosts: [...(publicUrl ? [new URL(publicUrl).host] : []), ...(isOwnHost ? [hostUrl.host] : [])],
    address: forwarded && isIP(forwarded) ? forwarded : normalizeHost(socket.remoteAddress ?? ""),
  };
}

/** What per-address limits count by. One IPv6 host usually has a whole /64, so that is one address. */
export function rateLimitKey({ address }: ClientInfo): string {
  if (!address.includes(":")) return address;
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  const prefix = groups.slice(0, 4).map((group) => Number.parseInt(group, 16));
  return prefix.join(":");
}

/** Our own pages, pages on this machine (where the SDK may run) and wallet extensions may call the API. */
export function isAllowedOrigin({ headers }: SocketRequest, client: ClientInfo): boolean {
  if (headers.origin === undefined) return true;
  const from = URL.parse(headers.origin);
  if (!from) return false;
  const isOwnOrigin = client.signInHosts.includes(from.host);
  return isOwnOrigin || isLoopback(from.hostname) || from.protocol.endsWith("-extension:");
}
