import { formatEther } from "viem";
import { countChunks, formatFileSize, TAG_BYTES } from "@/lib/protocol/file";

const SECTOR_BYTES = 256;

type Allowance = { uploads: number; bytes: number; sectorPrice?: string };

/** Says what storing files of these sizes costs, and what it leaves of the day's quota. */
export function describeUpload(sizes: number[], left: Allowance): { text: string; fits: boolean } {
  const sum = (of: (size: number) => number) => sizes.reduce((total, size) => total + of(size), 0);
  const stored = (size: number) => size + TAG_BYTES * countChunks(size);
  // The message itself is one more upload.
  const [uploads, bytes] = [sum(countChunks) + 1, sum(stored)];
  const sectors = sum((size) => Math.ceil(stored(size) / SECTOR_BYTES));
  const fee = left.sectorPrice && Number(formatEther(BigInt(left.sectorPrice) * BigInt(sectors)));
  const price =
    typeof fee === "number"
      ? `costs the console about ${fee.toLocaleString("en", { maximumSignificantDigits: 2 })} 0G, plus gas`
      : "is paid for by the console";
  const fits = uploads <= left.uploads && bytes <= left.bytes;
  const quota = `${formatFileSize(left.bytes)} and ${left.uploads} uploads of today’s quota are left`;
  return {
    fits,
    text: `Storing ${formatFileSize(bytes)} in ${uploads} uploads ${price}. ${fits ? `${quota}.` : `Only ${quota}, so the message would have to wait.`}`,
  };
}
