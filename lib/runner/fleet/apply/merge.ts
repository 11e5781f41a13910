import { hashValue } from "./applied-state";

/**
 * Compares a field's value in the file with the published one and with the hash of the last one applied.
 * `same`: nothing differs. `keep`: only the published one has changed. `conflict`: both have.
 */
export function mergeField(
  wanted: string,
  published: string,
  lastApplied: string | undefined,
): "same" | "keep" | "publish" | "conflict" {
  if (wanted === published) return "same";
  if (hashValue(wanted) === lastApplied) return "keep";
  return hashValue(published) === (lastApplied ?? hashValue("")) ? "publish" : "conflict";
}

/** Adds and removes only the members that the file has gained or lost, so others' changes to the list stay. */
export function mergeMembers(wanted: string[], published: string[], lastApplied: string[] = []) {
  const [inFile, inBiome, before] = [new Set(wanted), new Set(published), new Set(lastApplied)];
  return {
    add: wanted.filter((name) => !before.has(name) && !inBiome.has(name)),
    remove: lastApplied.filter((name) => !inFile.has(name) && inBiome.has(name)),
  };
}
