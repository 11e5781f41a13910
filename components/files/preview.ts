import { type FileSource, readBytes } from "@/lib/client/files/file-source";
import { decodeUtf8File } from "@/lib/protocol/text";

export type NamedFile = Pick<FileSource, "name" | "mediaType">;

const MAX_PREVIEW_BYTES = 256 * 1024;
const MAX_ROWS = 200;
const MAX_COLUMNS = 50;

/** An SVG can hold a script, so it counts as text, as HTML does. */
export function previewKindOf({ name, mediaType }: NamedFile): "image" | "table" | "text" | undefined {
  if (/^image\/(png|jpeg|gif|webp|avif)$/i.test(mediaType)) return "image";
  if (/^text\/(csv|tab-separated-values)\b/i.test(mediaType) || /\.[ct]sv$/i.test(name)) return "table";
  const isText =
    /^text\/|[/+](json|xml|yaml|toml)\b/i.test(mediaType) || /\.(md|txt|log|ya?ml|toml)$/i.test(name);
  return isText ? "text" : undefined;
}

export type TablePreview = { title?: string; rows: string[][] };
export type Preview = { text: string; table?: TablePreview; isPartial: boolean };

/** Reads the start of a text file. */
export async function readPreview(file: FileSource): Promise<Preview> {
  const start = await readBytes(file, MAX_PREVIEW_BYTES + 1);
  const isCut = start.length > MAX_PREVIEW_BYTES;
  // The cut is made before a byte that begins a character.
  const end = isCut ? start.findLastIndex((byte) => (byte & 0xc0) !== 0x80) : start.length;
  const text = decodeUtf8File(file.name, start.subarray(0, end));
  if (previewKindOf(file) !== "table") return { text, isPartial: isCut };
  const { title, rows } = await parseTable(text.replace(/\r\n?/g, "\n"));
  const whole = isCut ? rows.slice(0, -1) : rows;
  const shown = whole.slice(0, MAX_ROWS + 1).map((row) => row.slice(0, MAX_COLUMNS));
  const isPartial = isCut || whole.length > shown.length || whole.some((row) => row.length > MAX_COLUMNS);
  return { text, table: shown.length > 0 ? { title, rows: shown } : undefined, isPartial };
}

async function parseTable(text: string): Promise<TablePreview> {
  const { default: Papa } = await import("papaparse");
  // Excel may name the separator in a first line.
  const [hint = "", named] = /^sep=(.)\n/i.exec(text) ?? [];
  const options = { skipEmptyLines: "greedy" } as const;
  // The first line may be a title, which would mislead the guess.
  const guess = Papa.parse(text.trimStart().replace(/^.*/, ""), { ...options, preview: 20 });
  const delimiter = named ?? (guess.errors.length === 0 ? guess.meta.delimiter : undefined);
  const { data } = Papa.parse<string[]>(text.slice(hint.length), { ...options, delimiter });
  const rows = data.map((row) => row.map((cell) => cell.trim()));
  const [first = [], second = []] = rows.slice(0, 2).map((row) => row.filter(Boolean));
  const hasTitle = first.length === 1 && first[0] === rows[0]?.[0] && second.length > 1;
  return hasTitle ? { title: first[0], rows: rows.slice(1) } : { rows };
}
