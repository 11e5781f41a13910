export { ActivityPage as default } from "@/components/shell/lazy-pages";
