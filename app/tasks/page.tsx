export { TasksPage as default } from "@/components/shell/lazy-pages";
