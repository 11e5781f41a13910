export { TurnPage as default } from "@/components/shell/lazy-pages";
