import type { Migration } from "kysely";
import { messaging } from "./001-messaging";
import { tasks } from "./002-tasks";
import { peers } from "./003-peers";
import { deployment } from "./004-deployment";
import { guards } from "./005-guards";
import { runners } from "./006-runners";
import { agentLists } from "./007-agent-lists";
import { direction } from "./008-direction";
import { search } from "./009-search";
import { leases } from "./010-leases";
import { fleets } from "./011-fleets";
import { activity } from "./012-activity";
import { files } from "./013-files";

// A released migration is never edited. Each is written to run on SQLite and PostgreSQL alike.
export const migrations: Record<string, Migration> = {
  "001-messaging": messaging,
  "002-tasks": tasks,
  "003-peers": peers,
  "004-deployment": deployment,
  "005-guards": guards,
  "006-runners": runners,
  "007-agent-lists": agentLists,
  "008-direction": direction,
  "009-search": search,
  "010-leases": leases,
  "011-fleets": fleets,
  "012-activity": activity,
  "013-files": files,
};
