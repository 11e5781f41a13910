export { OverviewPage as default } from "@/components/shell/lazy-pages";
