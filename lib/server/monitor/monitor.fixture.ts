import { DEFAULT_ENDPOINT_SETTINGS } from "@/lib/a2a/endpoint";
import { OWNER } from "../tasks/task-log.fixture";
import { TaskSelection } from "./selection";
import { readTaskActivity, readTaskCounts, readTaskPage } from "./task-queries";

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
    const page = await readTaskPage(await TaskSelection.open(db, scopes, { ...filter, before }));
    rows.push(...page.rows);
    before = page.next;
  } while (before);
  return {
    rows,
    ...(await readTaskCounts(db, scopes, filter, 300)),
    activity: await readTaskActivity(await TaskSelection.open(db, scopes, filter)),
    unfinished: await (await TaskSelection.open(db, scopes, filter)).unfinished(),
  };
}

export const searchTaskIds = async (db, search, scopes?) =>
  (await readMonitor(db, { search }, scopes)).rows.map(({ id }) => id);
