import { useRef } from "react";
import { decodeUtf8File } from "@/lib/protocol/text";
import { Button, type ButtonProps } from "./button";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** Opens the file picker. The file is read in the browser and never uploaded. */
export function FileButton({ onFile, ...button }: ButtonProps & { onFile(file: File): void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        hidden
        type="file"
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) onFile(file);
          // Clear the input, so that picking the same file again fires another change event.
          target.value = "";
        }}
      />
    </>
  );
}

export async function readTextFile(file: File): Promise<string> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over the limit of 4 MiB.`);
  return decodeUtf8File(file.name, new Uint8Array(await file.arrayBuffer()));
}

export function saveFile(name: string, content: BlobPart, type = "application/octet-stream"): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const saveTextFile = (name: string, text: string): void => saveFile(name, text, "application/json");
