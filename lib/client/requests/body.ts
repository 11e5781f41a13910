import type { SealedFile } from "@/lib/protocol/file";
import {
  type MessageContent,
  parseBody,
  parseContent,
  type RequestProtocolBody,
} from "@/lib/protocol/request";
import { getOrCreate } from "../store/get-or-create";
import type { InboxMessage } from "../sync/items";

const parsed = new WeakMap<InboxMessage, MessageContent & { body: RequestProtocolBody | undefined }>();

const parse = (message: InboxMessage) =>
  getOrCreate(parsed, message, () => ({ body: parseBody(message.text), ...parseContent(message.text) }));

/** The message's body, if it is a request, an answer or a cancel. */
export const bodyOf = (message: InboxMessage): RequestProtocolBody | undefined => parse(message).body;

/** What the sender wrote, without the JSON around it. */
export const markdownOf = (message: InboxMessage): string => parse(message).markdown;

export const filesOf = (message: InboxMessage): SealedFile[] => parse(message).files;

/** The whole text, as programs have always got it, except that the keys of files are left out. */
export const textWithoutFiles = (message: InboxMessage): string =>
  filesOf(message).length > 0 ? markdownOf(message) : message.text;
