import { parseBody, type RequestProtocolBody } from "@/lib/protocol/request";
import { getOrCreate } from "../store/get-or-create";
import type { InboxMessage } from "../sync/items";

const parsed = new WeakMap<InboxMessage, { body: RequestProtocolBody | undefined }>();

/** The message's body, if it is a request, an answer or a cancel. */
export const bodyOf = (message: InboxMessage): RequestProtocolBody | undefined =>
  getOrCreate(parsed, message, () => ({ body: parseBody(message.text) })).body;

/** What the sender wrote, without the JSON around it. */
export const markdownOf = (message: InboxMessage): string => bodyOf(message)?.markdown ?? message.text;
