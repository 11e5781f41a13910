import { getOrCreate } from "../store/get-or-create";
import type { ActivityClient } from "./activity-client";
import { type Span, subjectOf, type Turn } from "./turn";

/** A turn, or something that a turn waited for and that has no record here. */
export type TreeNode = { key: string; children: TreeNode[] } & (
  | { turn: Turn; span?: undefined }
  | { turn?: undefined; span: Span }
);

const MAX_TREE_TURNS = 1000;

/** Loads the turns that the turn `id` is linked to, up and down. Links are sealed, so it goes level by level. */
export async function loadRelatedTurns(
  client: Pick<ActivityClient, "bySubject">,
  id: string,
): Promise<Turn[]> {
  const turns: Turn[] = [];
  const seen = new Set<string>();
  for (let wanted = [subjectOf(id)]; wanted.length > 0 && turns.length < MAX_TREE_TURNS; ) {
    for (const subject of wanted) seen.add(subject);
    const found = await client.bySubject(wanted, { withDetail: true });
    turns.push(...found);
    const linked = found.flatMap(({ parent, detail }) => [
      ...(parent ? [subjectOf(parent)] : []),
      ...(detail?.spans.flatMap(({ subject }) => subject ?? []) ?? []),
    ]);
    wanted = [...new Set(linked)].filter((subject) => !seen.has(subject));
  }
  return turns;
}

export const nodeTimes = ({ turn, span }: TreeNode): Turn | Span => turn ?? span;

const byStart = (a: TreeNode, b: TreeNode): number => nodeTimes(a).startedAt - nodeTimes(b).startedAt;

/** An asker names its own `parent`, so that counts only if the parent's record shows the question too. */
const hasAsked = (parent: Turn, child: Turn): boolean =>
  parent.id === child.parent &&
  (subjectOf(parent.id) === subjectOf(child.id) ||
    parent.detail?.spans.some(({ subject }) => subject === subjectOf(child.id)) === true);

/** Returns the tree that holds the turn `id`, and beside it those of the other turns for the same message or task. */
export function buildTrees(turns: Turn[], id: string): TreeNode[] {
  const parentOf = (turn: Turn) => turns.find((each) => each !== turn && hasAsked(each, turn));
  const children = new Map<Turn | undefined, Turn[]>();
  for (const turn of turns) getOrCreate(children, parentOf(turn), () => []).push(turn);
  function toNode(turn: Turn): TreeNode {
    const own = children.get(turn) ?? [];
    const hasRecord = ({ kind, name, subject }: Span) =>
      own.some((child) => (kind === "member" ? child.agent === name : subjectOf(child.id) === subject));
    const spans = (turn.detail?.spans ?? []).flatMap((span, index) =>
      hasRecord(span) ? [] : { key: `${turn.id} ${index}`, span, children: [] },
    );
    return { key: turn.id, turn, children: [...own.map(toNode), ...spans].sort(byStart) };
  }
  const holds = (node: TreeNode): boolean =>
    (node.turn && subjectOf(node.turn.id) === subjectOf(id)) || node.children.some(holds);
  return (children.get(undefined) ?? []).map(toNode).filter(holds).sort(byStart);
}

export const flattenTrees = (nodes: TreeNode[], depth = 0): (TreeNode & { depth: number })[] =>
  nodes.flatMap((node) => [{ ...node, depth }, ...flattenTrees(node.children, depth + 1)]);
