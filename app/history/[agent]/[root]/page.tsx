export { HistoryPage as default } from "@/components/shell/lazy-pages";
