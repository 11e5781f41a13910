export { OpenHistoryPage as default } from "@/components/history/open-history";
