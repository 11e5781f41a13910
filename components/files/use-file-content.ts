import { useQuery } from "@tanstack/react-query";
import { useEffect, useId, useState } from "react";
import { type FileSource, readBlob } from "@/lib/client/files/file-source";

/** Reads a file once, and keeps the result for a minute after its row has left the screen. */
export function useFileContent<Content>(
  file: FileSource,
  read: (file: FileSource) => Promise<Content>,
  as: string,
) {
  const id = useId();
  return useQuery({
    queryKey: ["file", as, file.sealed ?? id],
    queryFn: () => read(file),
    staleTime: Infinity,
    gcTime: 60_000,
  });
}

/** Only for a raster image. With its own media type, any other file could run as a page of the console. */
export function useImageUrl(file: FileSource) {
  const { data, error } = useFileContent(file, (each) => readBlob(each, { type: each.mediaType }), "image");
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (!data) return;
    const created = URL.createObjectURL(data);
    setUrl(created);
    return () => URL.revokeObjectURL(created);
  }, [data]);
  return { url, error };
}
