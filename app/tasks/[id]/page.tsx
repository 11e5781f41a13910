export { TaskPage as default } from "@/components/shell/lazy-pages";
