import NextLink from "next/link";
import type { ComponentProps } from "react";

/** Next's link without prefetching. Every page is rendered for its request, so a prefetch would save nothing. */
export const Link = (props: ComponentProps<typeof NextLink>) => <NextLink prefetch={false} {...props} />;
