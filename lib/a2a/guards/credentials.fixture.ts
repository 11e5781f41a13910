import { english } from "viem/accounts";

const LOWER = "abcdefghijklmnopqrstuvwxyz";
const DIGITS = "0123456789";
const BASE62 = LOWER + LOWER.toUpperCase() + DIGITS;

/** A fake credential of each common shape, as `[text before, secret, text after]`. `random` is in [0, 1). */
export function plantCredentials(random: () => number): [string, string, string][] {
  const pick = <T>(from: ArrayLike<T>) => from[Math.floor(random() * from.length)] as T;
  const of = (alphabet: string) => (length: number) => Array.from({ length }, () => pick(alphabet)).join("");
  const [b62, b64, url, hex] = [of(BASE62), of(`${BASE62}+/`), of(`${BASE62}-_`), of(`${DIGITS}abcdef`)];
  const [digits, upper] = [of(DIGITS), of(`${LOWER.toUpperCase()}234567`)];
  const pem = (kind: string, newline = "\n", header = "") =>
    [
      `-----BEGIN ${kind}-----${header}`,
      b64(64),
      b64(64),
      b64(64),
      `${b64(22)}==`,
      `-----END ${kind}-----`,
    ].join(newline);
  const uuid = () => [8, 4, 4, 4, 12].map(hex).join("-");
  const password = () => `${b62(6)}${digits(1)}!${b62(5)}Q`;
  const bare = [
    `sk-${b62(48)}`,
    `sk-proj-${url(120)}`,
    `sk-ant-api03-${url(93)}AA`,
    `sk-or-v1-${hex(64)}`,
    `gsk_${b62(52)}`,
    `xai-${b62(80)}`,
    `hf_${b62(34)}`,
    `pplx-${b62(48)}`,
    `ghp_${b62(36)}`,
    `gho_${b62(36)}`,
    `github_pat_${b62(22)}_${b62(59)}`,
    `glpat-${b62(20)}`,
    `npm_${b62(36)}`,
    `pypi-AgEIcHlwaS5vcmc${url(60)}`,
    `dckr_pat_${url(27)}`,
    `AKIA${upper(16)}`,
    `AIza${url(35)}`,
    `GOCSPX-${url(28)}`,
    `ya29.${url(100)}`,
    `${b62(3)}8Q~${b62(34)}`,
    `dop_v1_${hex(64)}`,
    `dapi${hex(32)}`,
    `hvs.${url(90)}`,
    `AGE-SECRET-KEY-1${upper(58)}`,
    `sk_live_${b62(24)}`,
    `rk_test_${b62(99)}`,
    `whsec_${b62(32)}`,
    `shpat_${hex(32)}`,
    `lin_api_${b62(40)}`,
    `ntn_${digits(11)}${b62(35)}`,
    `xoxb-${digits(12)}-${digits(13)}-${b62(24)}`,
    `xapp-1-${upper(11)}-${digits(13)}-${hex(64)}`,
    `SG.${url(22)}.${url(43)}`,
    `SK${hex(32)}`,
    `${digits(10)}:AA${url(33)}`,
    `M${b62(25)}.${url(6)}.${url(38)}`,
    `hct_${url(43)}`,
    `eyJhbGciOiJIUzI1NiJ9.eyJ${url(40)}.${url(43)}`,
    pem("RSA PRIVATE KEY"),
    pem("OPENSSH PRIVATE KEY", "\r\n"),
    pem("PGP PRIVATE KEY BLOCK", "\n", "\nVersion: GnuPG v2\n"),
    pem("EC PRIVATE KEY", "\n    "),
  ];
  return [
    ...bare.map((secret): [string, string, string] => ["", secret, ""]),
    ['"private_key": "', pem("PRIVATE KEY", "\\n"), '\\n",'],
    ["https://", `hooks.slack.com/services/T${upper(8)}/B${upper(10)}/${b62(24)}`, ""],
    ["aws_secret_access_key = ", `${b62(1)}${b64(39)}`, ""],
    ["export PRIVATE_KEY=", `0x${hex(64)}`, ""],
    ["The API key is ", b62(32), "."],
    ["MAILER_KEY=", hex(32), ""],
    ['{"client_secret": "', url(40), '"}'],
    ['const authToken: string = "', uuid(), '";'],
    ["X-API-Key: ", b62(24), ""],
    ["Authorization: Bearer ", url(40), ""],
    ["Authorization: Basic ", `${b62(30)}==`, ""],
    ["https://example.org/login?token=", b62(24), "&next=home"],
    ["AccountKey=", `${b62(1)}${b64(85)}==`, ";EndpointSuffix=core.windows.net"],
    ["DB_PASSWORD='", password(), "'"],
    ["**Password:** `", password(), "`"],
    ["  password: ", password(), ""],
    ["<password>", password(), "</password>"],
    ["login --password ", password(), ""],
    ["postgres://app:", password(), "@db.example.org/app"],
    ["curl -u admin:", password(), ""],
    ["\u001b[32m", `ghp_${b62(36)}`, "\u001b[0m"],
    ["\n-", `AKIA${upper(16)}`, ""],
    ["\nDB_PASSWORD=", `${b62(3)}(${digits(1)}${b62(5)};${b62(8)}`, ""],
    ["- name: DB_PASSWORD\n    value: ", password(), ""],
    ["| API key | ", hex(32), " |"],
    ["ENV API_TOKEN ", hex(40), ""],
    ["machine example.org login dana password ", password(), ""],
    ["mysql -u root -p", password(), ""],
    ["amqp://app:", `${b62(4)}@${password()}`, "@mq"],
    ["mnemonic: ", Array.from({ length: 12 }, () => pick(english)).join(" "), "."],
  ];
}

export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}
