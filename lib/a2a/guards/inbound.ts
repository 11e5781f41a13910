// The inbound guard. It flags prompt injections, and removes the unambiguous ones from a caller's prose.

import type { GuardFinding } from "../task/events";
import type { Part } from "../task/message";
import { findAll } from "./find-all";
import { findInjections, type Injection } from "./injections";
import { nonProseText, proseOf, replaceProseTexts } from "./parts";
import { mergeSpans, replaceSpans } from "./spans";

const FILTERED = "[filtered]";
const MAX_FINDINGS = 20;

/** Invisible characters, which an attacker could use to split a phrase and evade the patterns. */
const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\udb40[\udc00-\udc7f]/g;

/** Searches with invisible characters removed, and maps the offsets back to the original text. */
function findVisibleInjections(text: string): Injection[] {
  const visible = text.replace(INVISIBLE, "");
  const found = findInjections(visible);
  if (found.length === 0 || visible.length === text.length) return found;
  const offsets = new Uint32Array(visible.length);
  let [at, from] = [0, 0];
  for (const { index, 0: hidden } of findAll(text, INVISIBLE)) {
    while (from < index) offsets[at++] = from++;
    from += hidden.length;
  }
  while (from < text.length) offsets[at++] = from++;
  return found.map((each) => ({
    ...each,
    start: offsets[each.start] ?? 0,
    end: (offsets[each.end - 1] ?? 0) + 1,
  }));
}

/** One finding for each injection that is not inside another. */
const findingsOf = (text: string, injections: Injection[]): GuardFinding[] =>
  mergeSpans(injections)
    .slice(0, MAX_FINDINGS)
    .map(({ kind, start, end }) => ({ rule: kind, excerpt: text.slice(start, Math.min(end, start + 120)) }));

/** Lists the suspected prompt injections in a text, without changing it. */
export const flagInjectionsInText = (text: string): GuardFinding[] =>
  findingsOf(text, findVisibleInjections(text)).map((finding) => ({ ...finding, kept: true }));

const flagNonProse = (parts: Part[]): GuardFinding[] =>
  flagInjectionsInText(parts.map(nonProseText).join("\n"));

/** Like `flagInjectionsInText`, for the prose, files and data of a message. */
export const flagInjectionsInParts = (parts: Part[]): GuardFinding[] =>
  [...flagInjectionsInText(proseOf(parts).join("\n")), ...flagNonProse(parts)].slice(0, MAX_FINDINGS);

/** Removes certain injections from prose. Doubtful ones, and any in code, files or data, are only flagged. */
export function filterInjections(parts: Part[]): { parts: Part[]; findings: GuardFinding[] } {
  const texts = proseOf(parts);
  // A phrase may be split among parts.
  const prose = texts.join("\n");
  const found = findVisibleInjections(prose);
  const certain = found.filter((each) => each.certain);
  const doubtful = found.filter((each) => !each.certain);
  const kept = findingsOf(prose, doubtful).map((finding) => ({ ...finding, kept: true }));
  return {
    parts: replaceProseTexts(parts, replaceSpans(texts, mergeSpans(certain), FILTERED, "\n")),
    findings: [...findingsOf(prose, certain), ...kept, ...flagNonProse(parts)].slice(0, MAX_FINDINGS),
  };
}
