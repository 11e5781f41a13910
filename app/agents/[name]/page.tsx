export { AgentPage as default } from "@/components/shell/lazy-pages";
