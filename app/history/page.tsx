export { OpenHistoryPage as default } from "@/components/shell/lazy-pages";
