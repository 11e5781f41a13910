import { getOrCreate } from "../store/get-or-create";
import type { InboxMessage } from "../sync/items";
import type { RequestIndex, TrackedRequest } from "./track-requests";

/** A round as one row of a feed. `posts` are its question and all that counts as a part of it. */
export type FoldedRound = { id: string; request: TrackedRequest; posts: InboxMessage[] };

const outermost = (request: TrackedRequest): TrackedRequest =>
  request.parent ? outermost(request.parent) : request;

/** Puts each round in the place of its question. Its other posts stay only if the question is not in `shown`. */
export function foldRounds<Row extends object>(
  shown: (Row | InboxMessage)[],
  { byMessage }: RequestIndex,
): (Row | InboxMessage | FoldedRound)[] {
  const rounds = new Map<TrackedRequest, FoldedRound>();
  return shown.flatMap((row): (Row | InboxMessage | FoldedRound)[] => {
    // Any other kind of row is not in the index, and passes through.
    const message = row as InboxMessage;
    const owner = byMessage.get(message);
    const request = owner && outermost(owner);
    if (!request?.round || (request.message !== message && !rounds.has(request))) return [row];
    const round = getOrCreate(rounds, request, () => ({ id: message.id, request, posts: [] }));
    round.posts.push(message);
    return request.message === message ? [round] : [];
  });
}
