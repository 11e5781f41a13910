import { DEFAULT_ENDPOINT_SETTINGS } from "@/lib/a2a/endpoint";
import { OWNER } from "../tasks/task-log.fixture";
import { readTaskActivity, readTaskCounts, readTaskPage, readUnfinishedTaskIds } from "./task-queries";

export const testScope = (id = OWNER.endpointId, settings = {}, more = {}) => ({
  endpoint: { id, name: `${id}.eth`, settings: { ...DEFAULT_ENDPOINT_SETTINGS, ...settings } },
  shared: false,
  addresses: [],
  ...more,
});

/** Reads everything that the monitor shows for a filter, including every page of the list. */
export async function readMonitor(db, filter = {}, scopes = [testScope()]) {
  const rows = [];
  let before: string | undefined;
  do {
    const page = await readTaskPage(db, scopes, { ...filter, before });
    rows.push(...page.rows);
    before = page.next;
  } while (before);
  return {
    rows,
    ...(await readTaskCounts(db, scopes, filter, 300)),
    activity: await readTaskActivity(db, scopes, filter),
    unfinished: (await readUnfinishedTaskIds(db, scopes, filter)).ids,
  };
}

export const searchTaskIds = async (db, search, scopes?) =>
  (await readMonitor(db, { search }, scopes)).rows.map(({ id }) => id);
