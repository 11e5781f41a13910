import { findAll } from "./find-all";
import { isPlaceholder, looksRandom } from "./secret-heuristics";
import { spanOf, type TextSpan } from "./spans";

/** Each provider's prefix, and what follows it. The list follows the rule set of the gitleaks scanner. */
const SHAPES: [prefix: RegExp, body: RegExp][] = [
  // Model providers
  [/sk-(?:ant-[a-z]+\d\d-|proj-|svcacct-|admin-|or-v1-)?|xai-|pplx-|nvapi-|tvly-|csk-/, /[\w-]{16,}/],
  [/gsk_|hf_|r8_|api_org_|lsv2_(?:pt|sk)_|pcsk_/, /\w{20,}/],
  // Code hosts and package registries
  [/gh[pousr]_|github_pat_|npm_|rubygems_|CLOJARS_|sgp_|AKCp/, /\w{20,}/],
  [/gl(?:pat|dt|ft|rt|oas|ptt|cbt|imt|soat|agent)-/, /[\w-]{20,}(?:\.[\w-]{2,}){0,2}/],
  [/pypi-AgE|dckr_(?:pat|oat)_/, /[\w-]{20,}/],
  // Clouds and infrastructure
  [/(?<!Credential=)(?:AKIA|ASIA|ABIA|ACCA)/, /[A-Z\d]{16}(?![a-zA-Z\d])/],
  [/ABSK|LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFU|FQyBQUklWQVRF|QUklWQVRF|PUEVOU1NI)/, /[a-zA-Z\d+/]{80,}={0,2}/],
  [/AIza|GOCSPX-|ya29\.(?:c\.)?|1\/\/0/, /[\w-]{28,}/],
  [/[\w~.]{3}\dQ~/, /[\w~.-]{30,33}[\w~-]/],
  [/do[opr]_v1_|pul-|sbp_|sb_secret_|nfp_|fo1_|HRKU-|LTAI|sha256~|tskey-[a-z]+-/, /[\w-]{20,}/],
  [/hv[sbr]\.|dp\.(?:pt|ct|sa|st\.\w+)\.|pscale_(?:tkn|pw|oauth)_|[a-zA-Z\d]{14}\.atlasv1\./, /[\w-]{24,}/],
  [/AGE-SECRET-KEY-1|ops_eyJ|glsa_|glc_|sntry[su]_/, /[\w+/]{32,}={0,2}/],
  // Payments, chat and other services
  [/[sr]k_(?:live|test|prod)_|whsec_/, /[a-zA-Z\d]{10,}/],
  [/sk_/, /[a-zA-Z\d]{22,}/],
  [/shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|lin_api_|ntn_|PMAK-|xkeysib-|figd_|hct_/, /[\w-]{22,}/],
  [/xox[a-z]-|xoxe\.xox[bp]-|xapp-/, /[\w-]{10,}/],
  [/SG\./, /[\w-]{16,}\.[\w-]{16,}/],
  [/SK|key-|dapi/, /[\da-f]{32}(?![a-zA-Z\d])/],
  [/secret_|ATATT/, /[a-zA-Z\d][\w=-]{42,}/],
  [/pat/, /[a-zA-Z\d]{14}\.[\da-f]{64}/],
  [/(?:bot)?\d{8,10}:/, /[\w-]{35}(?![\w-])/],
  [/[MNO][a-zA-Z\d]{23,27}\.[\w-]{6}\./, /[\w-]{27,}/],
  [/hooks\.slack\.com\/(?:services|workflows|triggers)\//, /[a-zA-Z\d/]{30,}/],
  [/discord(?:app)?\.com\/api\/webhooks\/\d{15,20}\//, /[\w-]{30,}/],
  // Extended private keys of wallets
  [/[xyzt]prv/, /[1-9A-HJ-NP-Za-km-z]{100,}/],
];

/**
 * A key matches only at the start of a word, which keeps the search linear. A word may also start after an
 * escape such as `\n`, a terminal colour code, a diff's `-` or Markdown's `_`.
 */
const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt]|%3[dD]|%20|\[[\d;]{0,12}m|(?<![\w-])[-_]))`;

const KEY = new RegExp(
  `${WORD_START}(?:${SHAPES.map(([prefix, body]) => `(?:${prefix.source})(${body.source})`).join("|")})`,
  "g",
);
const JWT = new RegExp(String.raw`${WORD_START}eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*`, "g");

/** Tells a random key from an identifier with a key's prefix, such as `npm_config_user_agent`. */
function isGenerated(body: string): boolean {
  if (isPlaceholder(body)) return false;
  const longRun = /[a-z\d]{16,}/i.exec(body)?.[0];
  if (longRun && !/[a-z]{3}[A-Z][a-z]{2}/.test(longRun)) return true;
  return (longRun !== undefined || /\d/.test(body)) && looksRandom(body);
}

/** A base64 image is long enough to contain any key prefix by chance. */
function isInsideBase64(text: string, index: number): boolean {
  const before = text.slice(Math.max(0, index - 32), index);
  return /^[a-zA-Z\d+/\r\n]{31}[+/]$/.test(before) && /[A-Z]/.test(before) && looksRandom(before);
}

/** Finds API keys and JWTs that are recognisable by their format alone. */
export function findApiKeys(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  for (const match of findAll(text, KEY))
    if (isGenerated(match.slice(1).find(Boolean) ?? "") && !isInsideBase64(text, match.index))
      spans.push(spanOf(match, "API key"));
  for (const match of findAll(text, JWT)) spans.push(spanOf(match, "JWT"));
  return spans;
}
