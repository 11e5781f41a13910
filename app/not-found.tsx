export { NotFound as default } from "@/components/ui/fallbacks";
