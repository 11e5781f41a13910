import { DEFAULT_ENDPOINT_SETTINGS } from "@/lib/a2a/model/endpoint";
import { OWNER } from "../tasks/task-log.fixture";
import { readActivity, readCounts, readTaskPage, readUnfinished } from "./tasks";

export const sightOf = (id = OWNER.endpointId, settings = {}, more = {}) => ({
  endpoint: { id, name: `${id}.eth`, settings: { ...DEFAULT_ENDPOINT_SETTINGS, ...settings } },
  shared: false,
  addresses: [],
  ...more,
});

/** Reads everything that the monitor shows for a filter, including every page of the list. */
export async function monitor(db, filter = {}, sights = [sightOf()]) {
  const rows = [];
  let before: string | undefined;
  do {
    const page = await readTaskPage(db, sights, { ...filter, before });
    rows.push(...page.rows);
    before = page.next;
  } while (before);
  return {
    rows,
    ...(await readCounts(db, sights, filter, 300)),
    activity: await readActivity(db, sights, filter),
    unfinished: (await readUnfinished(db, sights, filter)).ids,
  };
}

export const found = async (db, search, sights?) =>
  (await monitor(db, { search }, sights)).rows.map(({ id }) => id);
