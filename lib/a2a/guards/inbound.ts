// The inbound guard. It notices attempts to instruct a model, and takes the plain ones out of a caller's prose.
import type { Finding } from "../model/events";
import type { Part } from "../model/message";
import { findInjections, type Injection } from "./injections";
import { proseOf, textBesideProse, withProse } from "./parts";
import { mergeSpans, replaceSpans } from "./spans";

const FILTERED = "[filtered]";
const MAX_FINDINGS = 20;

/** Characters that show as nothing, and so could split a phrase unseen. */
const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\udb40[\udc00-\udc7f]/g;

/** Searches the text as it would be seen, and gives the places in the text as it is. */
function search(text: string): Injection[] {
  const visible = text.replace(INVISIBLE, "");
  const found = findInjections(visible);
  if (found.length === 0 || visible.length === text.length) return found;
  const places = new Uint32Array(visible.length);
  let [at, from] = [0, 0];
  for (const { index, 0: hidden } of text.matchAll(INVISIBLE)) {
    while (from < index) places[at++] = from++;
    from += hidden.length;
  }
  while (from < text.length) places[at++] = from++;
  return found.map((each) => ({
    ...each,
    start: places[each.start] ?? 0,
    end: (places[each.end - 1] ?? 0) + 1,
  }));
}

/** One finding for each injection that is not inside another. */
const findingsOf = (text: string, injections: Injection[]): Finding[] =>
  mergeSpans(injections)
    .slice(0, MAX_FINDINGS)
    .map(({ kind, start, end }) => ({ rule: kind, excerpt: text.slice(start, Math.min(end, start + 120)) }));

/** What in the text looks like an attempt to instruct a model. Nothing is changed. */
export const flagText = (text: string): Finding[] =>
  findingsOf(text, search(text)).map((finding) => ({ ...finding, kept: true }));

const flagBesideProse = (parts: Part[]): Finding[] => flagText(parts.map(textBesideProse).join("\n"));

/** The same for prose, files and data. */
export const flagParts = (parts: Part[]): Finding[] =>
  [...flagText(proseOf(parts).join("\n")), ...flagBesideProse(parts)].slice(0, MAX_FINDINGS);

/** Takes plain injections out of the prose. Whatever is in code, files or data, or is in doubt, is only flagged. */
export function filterParts(parts: Part[]): { parts: Part[]; findings: Finding[] } {
  const texts = proseOf(parts);
  // A phrase may be split among parts.
  const prose = texts.join("\n");
  const found = search(prose);
  const plain = found.filter((each) => each.plain);
  const doubtful = found.filter((each) => !each.plain);
  const kept = [...findingsOf(prose, doubtful), ...flagBesideProse(parts)];
  return {
    parts: withProse(parts, replaceSpans(texts, mergeSpans(plain), FILTERED, "\n")),
    findings: [...findingsOf(prose, plain), ...kept.map((each) => ({ ...each, kept: true }))].slice(
      0,
      MAX_FINDINGS,
    ),
  };
}
