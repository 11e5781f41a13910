import clsx from "clsx";
import { keccak256, stringToBytes } from "viem";

const SIZES = { small: "size-5 text-[10px]", medium: "size-8 text-[13px]", large: "size-12 text-lg" };

/** The same name always gets the same colours. */
export function Avatar({ name, size = "medium" }: { name: string; size?: keyof typeof SIZES }) {
  const [first = 0, second = 0] = keccak256(stringToBytes(name), "bytes");
  const hue = (first / 256) * 360;
  const backgroundImage = `linear-gradient(${second}deg, oklch(0.6 0.12 ${hue}), oklch(0.48 0.13 ${hue + 45}))`;
  return (
    <span
      aria-hidden
      data-initial={[...name.replace(/^0x/, "")][0]}
      style={{ backgroundImage }}
      className={clsx(
        "grid shrink-0 place-items-center rounded-full font-semibold text-on-accent uppercase before:content-[attr(data-initial)]",
        SIZES[size],
      )}
    />
  );
}
