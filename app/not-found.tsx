export { NotFound as default } from "@/components/shell/fallbacks";
