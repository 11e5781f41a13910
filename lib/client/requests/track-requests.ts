import { parseTurnResult, STOPPED_REASON } from "@/lib/protocol/reply-status";
import {
  type AnswerBody,
  type AnswerState,
  isRequestThread,
  type RequestBody,
  requestThread,
  turnIdPrefix,
} from "@/lib/protocol/request";
import { addressesTeam, listRespondents, readTeam, type Team } from "@/lib/protocol/team";
import { type BiomeHistory, biomeVersionAt } from "../biomes/history";
import { parseForward } from "../conversations/forward";
import { getOrCreate } from "../store/get-or-create";
import type { InboxMessage } from "../sync/items";
import { bodyOf, markdownOf } from "./body";

export type Answer = Pick<AnswerBody, "markdown" | "answered" | "absent"> & {
  message: InboxMessage;
  state: AnswerState;
};

export type Round = {
  /** The team as it was when the question was posted. */
  team: Team;
  /** Empty in `delegate` mode. */
  respondents: string[];
  /** The last second in which a respondent's answer counts, in Unix time. */
  closesAt: number;
  answers: Map<string, Answer>;
};

/** A request, and what its conversation shows of it so far. */
export type TrackedRequest = {
  message: InboxMessage;
  body: RequestBody;
  /** Whose reply is the answer: the contact, the member that a post names, or a team's lead. */
  answerer?: string;
  answer?: Answer;
  /** The asker's cancel, if it came before the answer. */
  cancel?: InboxMessage;
  round?: Round;
  /** In a biome, the request whose turn made this one, and those that this one's turns have made. */
  parent?: TrackedRequest;
  children: TrackedRequest[];
};

export type RequestIndex = {
  /** By the root of their messages, in chain order. */
  requests: Map<string, TrackedRequest>;
  /** For each request, each cancel and each answer that counts, the request that it belongs to. */
  byMessage: Map<InboxMessage, TrackedRequest>;
};

/** Whoever is asked on an asker's behalf gets this share of its time. The rest is for writing the result. */
export const DELEGATE_SHARE = 0.75;

type Tracked = { messages: InboxMessage[]; biome?: BiomeHistory; index: RequestIndex };

/** Each conversation's last result, by its first message. A turn asks for it several times. */
const tracked = new WeakMap<InboxMessage, Tracked>();

/** Matches one conversation's requests with their answers. `messages` are in chain order. Do not change the result. */
export function trackRequests(messages: InboxMessage[], biome?: BiomeHistory): RequestIndex {
  const [first] = messages;
  const last = first && tracked.get(first);
  const isSame =
    last?.messages.length === messages.length && messages.every((each, at) => each === last.messages[at]);
  if (isSame && last.biome === biome) return last.index;
  const index = buildIndex(messages, biome);
  if (first) tracked.set(first, { messages: [...messages], biome, index });
  return index;
}

function buildIndex(messages: InboxMessage[], biome: BiomeHistory | undefined): RequestIndex {
  const index: RequestIndex = { requests: new Map(), byMessage: new Map() };
  // An asker chooses its own ids, so a later request cannot take over the id of one that is still open.
  const byId = new Map<string, TrackedRequest[]>();
  const byTurnId = new Map<string, TrackedRequest>();
  for (const message of messages) {
    const request = toRequest(message, biome);
    if (request) {
      const { requestId, parent } = request.body;
      linkToParent(request, message.biome && parent ? byTurnId.get(turnIdPrefix(parent)) : undefined);
      byTurnId.set(turnIdPrefix(message.pointer.root), request);
      index.requests.set(message.pointer.root, request);
      index.byMessage.set(message, request);
      byId.set(requestId, [...(byId.get(requestId) ?? []).filter(isUnsettled), request]);
      continue;
    }
    const body = bodyOf(message);
    const sameId = byId.get(body?.requestId ?? "") ?? [];
    const repliedTo = index.requests.get(message.envelope.replyTo ?? "");
    const unlinked = body ? sameId : message.envelope.replyTo ? [] : findOpenInThread(index, message);
    const candidates = repliedTo ? [repliedTo] : unlinked;
    const owner = candidates.find((each) =>
      (body?.kind === "cancel" ? takeCancel : takeAnswer)(each, message),
    );
    if (owner) index.byMessage.set(message, owner);
  }
  return index;
}

/** Not every app sets `replyTo`. In a thread that exists only for requests, a plain message can only be an answer. */
function findOpenInThread(
  index: RequestIndex,
  { biome, envelope: { thread }, pointer }: InboxMessage,
): TrackedRequest[] {
  if (biome || !thread || !isRequestThread(thread)) return [];
  return [...index.requests.values()].filter(
    (request) => request.message.envelope.thread === thread && isOpen(request, pointer.time),
  );
}

const isUnsettled = ({ answer, cancel }: TrackedRequest): boolean => !answer && !cancel;

/** Whether anyone still waits for the request. `now` is in Unix seconds. */
export const isOpen = (request: TrackedRequest, now: number): boolean =>
  isUnsettled(request) &&
  now <= (request.body.deadline ?? Infinity) &&
  (!request.parent || isOpen(request.parent, now));

/** Whether work on the request should stop. A deadline does not stop it, because a late answer is still shown. */
export function isAbandoned({ cancel, parent, round, answer }: TrackedRequest): boolean {
  const leadGaveUp =
    round &&
    answer?.state === "failed" &&
    (answer.message.pointer.time <= round.closesAt ||
      parseTurnResult(answer.markdown).reason === STOPPED_REASON);
  if (cancel || leadGaveUp) return true;
  return parent !== undefined && (parent.answer?.state === "failed" || isAbandoned(parent));
}

/** The thread of a request's answers. A round that was asked outside any thread gets one of its own. */
export const threadOf = ({ message: { envelope, pointer }, round }: TrackedRequest): string | undefined =>
  envelope.thread || (round && requestThread("round", pointer.root));

function toRequest(message: InboxMessage, biome: BiomeHistory | undefined): TrackedRequest | undefined {
  const parsed = bodyOf(message);
  const body = parsed ? parsed.kind === "request" && parsed : mentionAsRequest(message);
  if (!body) return undefined;
  const request = { message, body, children: [] };
  if (!message.biome) return { ...request, answerer: message.envelope.to };
  if (body.to) return { ...request, answerer: body.to };
  const round = biome && openRound(message, body, biome);
  if (round) return { ...request, answerer: round.team.lead, round };
  return parsed && request;
}

const addressed = new WeakMap<InboxMessage, boolean>();

/** A reply never starts a round, because a program's reply may well name its biome. */
function mentionAsRequest(message: InboxMessage): RequestBody | undefined {
  const { biome, envelope, pointer } = message;
  const text = markdownOf(message);
  if (!biome || envelope.replyTo) return undefined;
  const isAddressed = getOrCreate(addressed, message, () => addressesTeam(parseForward(text).text, biome));
  return isAddressed ? { kind: "request", requestId: pointer.root, markdown: text } : undefined;
}

function openRound(message: InboxMessage, body: RequestBody, biome: BiomeHistory): Round | undefined {
  const { pointer, envelope } = message;
  const document = biomeVersionAt(biome, pointer)?.document;
  const team = document && readTeam(document);
  if (!team) return undefined;
  const allowed = DELEGATE_SHARE * ((body.deadline ?? Infinity) - pointer.time);
  return {
    team,
    respondents: team.mode === "quorum" ? listRespondents(document, team, envelope.from) : [],
    closesAt: pointer.time + Math.floor(Math.min(team.deadline, allowed)),
    answers: new Map(),
  };
}

/** Only a member that works on a request can add to it. */
function linkToParent(request: TrackedRequest, parent: TrackedRequest | undefined): void {
  const { from } = request.message.envelope;
  if (!parent || request.round || !request.answerer) return;
  if (parent.answerer !== from && !parent.round?.respondents.includes(from)) return;
  request.parent = parent;
  parent.children.push(request);
}

function takeCancel(request: TrackedRequest, message: InboxMessage): boolean {
  if (message.envelope.from !== request.message.envelope.from) return false;
  if (isUnsettled(request)) request.cancel = message;
  return true;
}

/** The sender is the envelope's verified signer. Nothing in a body can speak for another member. */
function takeAnswer(request: TrackedRequest, message: InboxMessage): boolean {
  const answer = toAnswer(request, message);
  if (!answer) return false;
  const { from } = message.envelope;
  const { round } = request;
  if (from === request.answerer && !request.answer) request.answer = answer;
  else if (round?.respondents.includes(from) && !round.answers.has(from)) round.answers.set(from, answer);
  else return false;
  return true;
}

function toAnswer(request: TrackedRequest, message: InboxMessage): Answer | undefined {
  const body = bodyOf(message);
  if (body?.kind === "final-response") {
    const { requestId, markdown, state = "completed", answered, absent } = body;
    return requestId === request.body.requestId ? { message, markdown, state, answered, absent } : undefined;
  }
  // A root is public, so a name's next owner could reply to it. A lead may comment on its own question.
  const asked = request.message;
  if (body || message.peerKey !== asked.peerKey || message.envelope.from === asked.envelope.from)
    return undefined;
  const markdown = markdownOf(message);
  return {
    message,
    markdown,
    state: parseTurnResult(markdown).state === "completed" ? "completed" : "failed",
  };
}
