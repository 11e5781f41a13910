// One list of sealed turns and A2A tasks. The console cannot read a turn, so this is filtered in the browser.
import { type ResultPage, type TaskSummary, tasksApi } from "@/lib/api/monitor";
import type { ActivityClient } from "./activity-client";
import { subjectOf, sumTokens, type TokenCount, type Turn, type TurnSource, type TurnState } from "./turn";

const PAGE_SIZE = 100;
/** A page is given up after this many reads, so that a search for something rare stays quick. */
const MAX_READS = 10;

export type ActivityRow = {
  id: string;
  agent: string;
  source: TurnSource;
  title: string;
  /** Who asked. For a task that the agent has sent, `peer` is set instead. */
  from?: string;
  peer?: string;
  state: TaskSummary["state"] | TurnState;
  startedAt: number;
  endedAt: number | null;
  tokens?: TokenCount;
  flagged?: boolean;
  detached?: boolean;
  /** More text for a search to match. */
  keywords?: string;
};

export type FeedFilter = {
  agents: string[];
  source?: TurnSource;
  state?: ActivityRow["state"];
  search?: string;
};

/** Where each of the two lists goes on. `null` is its end. */
type Cursor = { turn?: string | null; task?: string | null };

export function toTurnRow(turn: Turn): ActivityRow {
  const { id, agent, source, from, state, startedAt, endedAt = null, tokens, question: title } = turn;
  const keywords = [turn.text, turn.error, turn.model, turn.biome].join(" ");
  return { id, agent, source, title, from, state, startedAt, endedAt, tokens, keywords };
}

/** Adds what the tasks' turns have recorded. */
export async function toTaskRows(client: ActivityClient, tasks: TaskSummary[]): Promise<ActivityRow[]> {
  const turns = await client.bySubject(tasks.flatMap(({ id, peer }) => (peer ? [] : id)));
  return tasks.map(
    ({
      id,
      agent,
      peer,
      caller,
      preview: title,
      state,
      createdAt: startedAt,
      endedAt,
      flagged,
      detached,
    }) => {
      const own = turns.filter((turn) => subjectOf(turn.id) === id);
      const counts = own.flatMap(({ tokens }) => tokens ?? []);
      return {
        ...{ id, agent, title, startedAt, endedAt, flagged, detached },
        ...(peer ? { peer } : { from: caller }),
        source: "task",
        state: state === "working" && own.some(({ approval }) => approval) ? "needs-approval" : state,
        tokens: counts.length > 0 ? sumTokens(counts) : undefined,
        keywords: own.flatMap(({ text, error, model }) => [text, error, model]).join(" "),
      };
    },
  );
}

const fold = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matches(row: ActivityRow, { source, state, search = "" }: FeedFilter): boolean {
  if ((source && row.source !== source) || (state && row.state !== state)) return false;
  const text = search && fold([row.id, row.title, row.agent, row.from, row.peer, row.keywords].join(" "));
  return fold(search)
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Reads a page of each list, and keeps only the rows that no later page of the other can precede. */
async function readStep(
  client: ActivityClient,
  agents: string[],
  cursor: Cursor,
): Promise<{ rows: ActivityRow[]; cursor: Cursor }> {
  const [turnPage, taskPage] = await Promise.all([
    cursor.turn === null ? undefined : client.page({ before: cursor.turn, limit: PAGE_SIZE }),
    cursor.task === null
      ? undefined
      : client.api(tasksApi.list, { query: { agent: agents, before: cursor.task } }),
  ]);
  const turnsEnd = turnPage?.next ? Number.parseInt(turnPage.next, 10) : 0;
  const tasksEnd = taskPage?.next ? (taskPage.rows.at(-1)?.createdAt ?? 0) : 0;
  const end = Math.max(turnsEnd, tasksEnd);
  const turns = turnPage?.turns.filter(({ startedAt }) => startedAt >= end) ?? [];
  const tasks = taskPage?.rows.filter(({ createdAt }) => end === tasksEnd || createdAt >= end) ?? [];
  const last = turns.at(-1);
  const turn =
    turnsEnd === end || (!turnPage?.next && turns.length === (turnPage?.turns.length ?? 0))
      ? (turnPage?.next ?? null)
      : last
        ? `${last.startedAt} ${last.id}`
        : cursor.turn;
  const task =
    tasks.length === (taskPage?.rows.length ?? 0)
      ? (taskPage?.next ?? null)
      : (tasks.at(-1)?.id ?? cursor.task);
  const sealed = turns.filter(({ source }) => source !== "task").map(toTurnRow);
  const rows = [...sealed, ...(await toTaskRows(client, tasks))].sort((a, b) => b.startedAt - a.startedAt);
  return { rows, cursor: { turn, task } };
}

/** Newest first. A page may be short, or empty, and still have a next one. */
export async function readFeedPage(
  client: ActivityClient,
  filter: FeedFilter,
  before = "",
): Promise<ResultPage<ActivityRow>> {
  let cursor: Cursor = before
    ? JSON.parse(before)
    : { task: filter.source && filter.source !== "task" ? null : undefined };
  const rows: ActivityRow[] = [];
  const isDone = () => cursor.turn === null && cursor.task === null;
  for (let reads = 0; reads < MAX_READS && rows.length < PAGE_SIZE / 4 && !isDone(); reads++) {
    const step = await readStep(client, filter.agents, cursor);
    rows.push(...step.rows.filter((row) => matches(row, filter)));
    cursor = step.cursor;
  }
  return { rows, next: isDone() ? undefined : JSON.stringify(cursor) };
}
