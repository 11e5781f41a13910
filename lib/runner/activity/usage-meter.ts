import { randomUUID } from "node:crypto";
import {
  addTotals,
  findSpentLimit,
  firstHourOfDay,
  hourOf,
  NO_USAGE,
  type Usage,
  type UsageTotals,
} from "@/lib/client/activity/usage";
import type { Budget } from "@/lib/client/settings/settings";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { METADATA_COLLECTION } from "../state/collections";

const KEPT_HOURS = 25;

/** `budget` and `others` are the last known, so that a limit holds while the console is down. */
type MeterState = { runner: string; own: Usage; others: Usage[]; budget?: Budget; announcedHour?: number };

/** Counts what an agent's turns use, and says when its daily budget is spent. */
export class UsageMeter {
  readonly #state: MeterState;
  /** Whether this runner's usage has changed since it was last sent. */
  hasUnsent: boolean;
  #isSaved = true;

  constructor(readonly journal: SqliteStore) {
    const stored = journal.get<MeterState>(METADATA_COLLECTION, "usage");
    this.#state = stored ?? { runner: randomUUID(), own: { hours: {} }, others: [] };
    this.hasUnsent = stored !== undefined;
  }

  get state(): Readonly<MeterState> {
    return this.#state;
  }

  get isSpent(): boolean {
    const { budget, own, others } = this.#state;
    return findSpentLimit(budget, [own, ...others]) !== undefined;
  }

  add(used: Partial<UsageTotals>, lastFailure = this.#state.own.lastFailure, at = Date.now()): void {
    const hour = hourOf(at);
    const kept = Object.entries(this.#state.own.hours).filter(([each]) => Number(each) > hour - KEPT_HOURS);
    const hours = Object.fromEntries(kept);
    hours[hour] = addTotals(hours[hour] ?? NO_USAGE, used);
    this.set({ own: { hours, lastFailure } });
    this.hasUnsent = true;
  }

  set(fields: Partial<MeterState>): void {
    const before = JSON.stringify(this.#state);
    Object.assign(this.#state, fields);
    this.#isSaved &&= JSON.stringify(this.#state) === before;
  }

  /** True once for each day on which the budget is spent, and again if it is raised and spent anew. */
  takeAnnouncement(): boolean {
    const announcedHour = this.isSpent ? firstHourOfDay(Date.now()) : undefined;
    const isNew = announcedHour !== undefined && announcedHour !== this.#state.announcedHour;
    this.set({ announcedHour });
    return isNew;
  }

  save(): void {
    if (!this.#isSaved) this.journal.put(METADATA_COLLECTION, "usage", this.#state, { sync: false });
    this.#isSaved = true;
  }
}
