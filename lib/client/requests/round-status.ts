import { type BiomeDocument, hasMember } from "@/lib/protocol/biome";
import { type Answer, isOpen, type TrackedRequest } from "./track-requests";

/** `absent` has given no answer in time, and `removed` was taken out of the biome before it answered. */
export type RoundMemberState = "waiting" | "answered" | "failed" | "late" | "absent" | "removed";

/** One member's part in a round. `request` is set if the member was asked by name, in a turn of the round. */
export type RoundMember = {
  name: string;
  state: RoundMemberState;
  answer?: Answer;
  request?: TrackedRequest;
};

export type RoundStatus = {
  /** `collecting`: respondents may still answer. `leading`: it is the lead's turn. */
  phase: "collecting" | "leading" | "completed" | "failed" | "cancelled" | "expired";
  members: RoundMember[];
  answered: string[];
  absent: string[];
  /** When the status next changes by the clock alone, in Unix seconds. */
  changesAt: number;
};

type Biome = Pick<BiomeDocument, "members">;

/** What the feed shows of a round at the time `now`, in Unix seconds. `biome` is the current document. */
export function getRoundStatus(request: TrackedRequest, biome: Biome, now: number): RoundStatus {
  const { round, body, answer, cancel, answerer = "" } = request;
  const respondents = listRespondentStates(request, biome, now);
  const members = [...respondents, ...listDelegates(request, biome, now)];
  const asked = round?.team.mode === "quorum" ? respondents : members;
  const answered = [...new Set(asked.flatMap(({ name, state }) => (state === "answered" ? name : [])))];
  const absent = [...new Set(asked.map(({ name }) => name))].filter((name) => !answered.includes(name));
  const isCollecting =
    respondents.some(({ state }) => state === "waiting") &&
    answered.length < (round?.team.quorum ?? Infinity);

  let phase: RoundStatus["phase"] = isCollecting ? "collecting" : "leading";
  if (cancel) phase = "cancelled";
  else if (answer) phase = answer.state === "failed" ? "failed" : "completed";
  else if (!isOpen(request, now) || !hasMember(biome, answerer)) phase = "expired";

  const deadlines = [
    round && round.closesAt + 1,
    body.deadline,
    ...members.map((m) => m.request?.body.deadline),
  ];
  const upcoming = deadlines.filter((time): time is number => time !== undefined && time >= now);
  return { phase, members, answered, absent, changesAt: answer || cancel ? Infinity : Math.min(...upcoming) };
}

function listRespondentStates(request: TrackedRequest, biome: Biome, now: number): RoundMember[] {
  const { round, answer: result } = request;
  if (!round) return [];
  // A block's time is in whole seconds, so the last second is waited out.
  const isAsking = now < round.closesAt + 1 && isOpen(request, now);
  return round.respondents.map((name) => {
    const answer = round.answers.get(name);
    if (!answer) return { name, state: stateWithoutAnswer(name, biome, isAsking) };
    if (answer.state === "failed") return { name, state: "failed", answer };
    const counts =
      answer.message.pointer.time <= round.closesAt && (result?.answered?.includes(name) ?? true);
    return { name, state: counts ? "answered" : "late", answer };
  });
}

function listDelegates(
  { children, answer: result }: TrackedRequest,
  biome: Biome,
  now: number,
): RoundMember[] {
  return children.flatMap((request): RoundMember[] => {
    const { answerer: name = "", answer, body } = request;
    const time = answer?.message.pointer.time ?? 0;
    const isLate = time > Math.min(body.deadline ?? Infinity, result?.message.pointer.time ?? Infinity);
    const answeredState = answer?.state === "failed" ? "failed" : isLate ? "late" : "answered";
    const state = answer ? answeredState : stateWithoutAnswer(name, biome, isOpen(request, now));
    return [{ name, state, answer, request }, ...listDelegates(request, biome, now)];
  });
}

const stateWithoutAnswer = (name: string, biome: Biome, isAsking: boolean): RoundMemberState =>
  !hasMember(biome, name) ? "removed" : isAsking ? "waiting" : "absent";

/** Says who has answered, and names no text. An outside caller may read it. */
export function describeRoundProgress({ phase, members, answered }: RoundStatus, lead: string): string {
  const waiting = members.flatMap(({ name, state }) => (state === "waiting" ? name : []));
  const isWaiting = waiting.length > 0 && (phase === "collecting" || members.some(({ request }) => request));
  return [
    answered.length > 0 && `Answered: ${answered.join(", ")}.`,
    isWaiting ? `Waiting for ${[...new Set(waiting)].join(", ")}.` : `Waiting for the lead, ${lead}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
