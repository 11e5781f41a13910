export { AgentsPage as default } from "@/components/shell/lazy-pages";
