import { Braces, FileText } from "lucide-react";
import { saveFile } from "@/components/ui/files";
import { MenuItem } from "@/components/ui/menu";
import { type Transcript, toJson, toMarkdown } from "@/lib/client/transcript";

/** Menu items that download a transcript. `transcript` is called only when one is selected. */
export function ExportItems({ transcript }: { transcript(): Transcript }) {
  function save(ending: string, type: string, write: (made: Transcript) => string): void {
    const made = transcript();
    saveFile(`${made.reader} and ${made.peer ?? "others"}.${ending}`, write(made), type);
  }
  return (
    <>
      <MenuItem lead={<FileText />} onSelect={() => save("md", "text/markdown", toMarkdown)}>
        Export as Markdown
      </MenuItem>
      <MenuItem lead={<Braces />} onSelect={() => save("json", "application/json", toJson)}>
        Export as JSON
      </MenuItem>
    </>
  );
}
