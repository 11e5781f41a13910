import { Braces, FileText } from "lucide-react";
import { saveFile } from "@/components/ui/files";
import { MenuItem } from "@/components/ui/menu";
import { type Transcript, transcriptToJson, transcriptToMarkdown } from "@/lib/client/history/transcript";

/** Menu items that download a transcript. `transcript` is called only when one is selected. */
export function ExportMenuItems({ transcript }: { transcript(): Transcript }) {
  function save(extension: string, type: string, format: (data: Transcript) => string): void {
    const data = transcript();
    saveFile(`${data.reader} and ${data.peer ?? "others"}.${extension}`, format(data), type);
  }
  return (
    <>
      <MenuItem
        icon={<FileText />}
        label="Export as Markdown"
        onSelect={() => save("md", "text/markdown", transcriptToMarkdown)}
      />
      <MenuItem
        icon={<Braces />}
        label="Export as JSON"
        onSelect={() => save("json", "application/json", transcriptToJson)}
      />
    </>
  );
}
