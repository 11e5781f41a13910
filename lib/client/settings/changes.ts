import { parseName } from "@/lib/protocol/names";
import { type AgentPolicy, type AgentPolicyPatch, newAgentPolicy, patchPolicy } from "@/lib/protocol/policy";
import { mergeReadRanges, type ReadRange } from "./read-ranges";
import { type ConsentState, getPolicy, hasLeftBiome, type Settings, settingsSchema } from "./settings";

/** One field of the settings, and its new value. With no value, the field is deleted. */
type FieldEdit = { path: string[]; value?: unknown };

/**
 * A settings change, as plain data that can be queued. It is idempotent, even with other changes in between.
 */
export type SettingsChange =
  | { type: "set"; edits: FieldEdit[] }
  /** Sets only the fields that have no value. */
  | { type: "default"; edits: FieldEdit[] }
  /** Accepts one of the user's own names, unless the user has blocked or left it. */
  | { type: "accept-own"; peer: string; relationshipId: string }
  /** Ranges only grow, so one device cannot mark as unread what another has read. */
  | { type: "read"; key: string; ranges: ReadRange[] }
  | { type: "follow-biome"; name: string };

/** `at` is when the change was made, in milliseconds. */
export type TimedSettingsChange = { change: SettingsChange; at: number };

export const setSettingsField = (path: string[], value: unknown): SettingsChange => ({
  type: "set",
  edits: [{ path, value }],
});

export function changePolicy(patch: AgentPolicyPatch): SettingsChange {
  // Throws for an invalid patch, which must not get into the queue.
  patchPolicy(newAgentPolicy(), patch);
  const { public: direct, biomeDefaults } = patch;
  const overrides = Object.entries(patch.biomes ?? {}).map(([name, override]) => [parseName(name), override]);
  const biomes = Object.fromEntries(overrides);
  const parts = { public: direct ?? {}, biomeDefaults: biomeDefaults ?? {}, biomes };
  return { type: "set", edits: flattenPatch(parts, ["policy"]) };
}

export const defaultPolicyChange = (policy: AgentPolicy): SettingsChange => ({
  type: "default",
  edits: [{ path: ["policy"], value: policy }],
});

/** `relationshipId` ties an acceptance to an owner. A name that is not yet an agent or a biome has none. */
export const changeConsent = (
  contact: string,
  consent: ConsentState | undefined,
  relationshipId?: string,
): SettingsChange => ({ type: "set", edits: consentEdits(contact, consent, relationshipId) });

const consentEdits = (contact: string, consent?: ConsentState, relationshipId?: string): FieldEdit[] => [
  { path: ["peers", contact], value: consent },
  { path: ["acceptedOwners", contact], value: consent === "accepted" ? relationshipId : undefined },
];

export const setBiomeLeft = (biome: string, left: boolean): SettingsChange =>
  setSettingsField(["leftBiomes", biome], left || undefined);

export const applySettingsChanges = (settings: Settings, changes: TimedSettingsChange[]): Settings =>
  changes.length === 0 ? settings : settingsSchema.parse(changes.reduce(applyChange, settings));

function applyChange(settings: Settings, { change, at }: TimedSettingsChange): Settings {
  switch (change.type) {
    case "set":
      return change.edits.reduce((next, edit) => setIfLater(next, edit, at), settings);
    case "default":
      return change.edits.filter(({ path }) => valueAt(settings, path) === undefined).reduce(set, settings);
    case "accept-own":
      if (settings.peers[change.peer] === "blocked" || hasLeftBiome(settings, change.peer)) return settings;
      return consentEdits(change.peer, "accepted", change.relationshipId).reduce(set, settings);
    case "read": {
      const { key, ranges } = change;
      const existing = (valueAt(settings, ["readRanges", key]) ?? []) as ReadRange[];
      // Key rotation finds biomes by the keys of `readMarks`, so every conversation that is read gets a mark.
      const mark = valueAt(settings, ["readMarks", key]) ?? { block: 0, index: 0 };
      return [
        { path: ["readMarks", key], value: mark },
        { path: ["readRanges", key], value: mergeReadRanges([...existing, ...ranges]) },
      ].reduce(set, settings);
    }
    case "follow-biome":
      return { ...settings, biomes: [...new Set([...(settings.biomes ?? []), change.name])] };
  }
}

/** The earliest timestamp, at or after `at`, that lets `change` override the values in `settings`. */
export function getWinningTimestamp(
  settings: Settings | undefined,
  { change, at }: TimedSettingsChange,
): number {
  if (!settings || change.type !== "set") return at;
  return Math.max(at, ...change.edits.map(({ path }) => lastChanged(settings, path) + 1));
}

/** Applies the fields that are newer in `copy` to `stored`, as after the console is restored from a backup. */
export function mergeNewerFields(stored: Settings, copy: Settings | undefined): Settings {
  const newer = Object.entries(copy?.changedAt ?? {})
    .filter(([field, at]) => at > (stored.changedAt?.[field] ?? 0))
    .map(([field, at]) => ({ path: field.split(" "), at }))
    .map(({ path, at }) => ({ change: setSettingsField(path, valueAt(copy, path)), at }))
    .sort((a, b) => a.at - b.at);
  return applySettingsChanges(stored, newer);
}

/** When the field, or any ancestor or descendant of it, was last set. */
function lastChanged({ changedAt = {} }: Settings, path: string[]): number {
  const field = `${path.join(" ")} `;
  return Object.entries(changedAt)
    .filter(([other]) => field.startsWith(`${other} `) || other.startsWith(field))
    .reduce((latest, [, at]) => Math.max(latest, at), 0);
}

function setIfLater(settings: Settings, edit: FieldEdit, at: number): Settings {
  if (at <= lastChanged(settings, edit.path)) return settings;
  const base = edit.path[0] === "policy" ? { ...settings, policy: getPolicy(settings) } : settings;
  return { ...set(base, edit), changedAt: { ...settings.changedAt, [edit.path.join(" ")]: at } };
}

const set = (settings: Settings, { path, value }: FieldEdit): Settings =>
  withValue(settings, path, value) as Settings;

function withValue(parent: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(valueAt(parent, [key]), rest, value);
  const next = { ...Object(parent), [key]: child };
  if (child === undefined) delete next[key];
  return next;
}

const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((parent, key) => (Object.hasOwn(Object(parent), key) ? Object(parent)[key] : undefined), root);

/** In a patch, `null` deletes a field and `undefined` leaves it. */
function flattenPatch(value: unknown, path: string[]): FieldEdit[] {
  if (value === undefined) return [];
  if (value === null) return [{ path }];
  if (typeof value !== "object") return [{ path, value }];
  return Object.entries(value).flatMap(([key, child]) => flattenPatch(child, [...path, key]));
}
