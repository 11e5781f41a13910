"use client";

export { ErrorFallback as default } from "@/components/shell/fallbacks";
