import type { Dialect } from "../task/events";
import type { PeerAuth } from "./peer-auth";

/** A peer's URL, dialect and binding. It is stored with each call, so it must hold no secret. */
export type PeerEndpoint = {
  url: string;
  dialect: Dialect;
  rest?: boolean;
  tenant?: string;
  auth?: PeerAuth;
  /** The media types that its card says it answers in. */
  outputModes?: string[];
  /** Send `SENDER_HEADER`. A call that was stored without this flag must also be polled without it. */
  namesSender?: boolean;
  /** Other addresses to try, if no A2A server is at `url`. */
  fallbacks?: string[];
};

/** The peer's ids for a conversation. A send includes `taskId` only to answer that task's question. */
export type PeerThread = { contextId?: string; taskId?: string };
