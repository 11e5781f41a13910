export { TasksPage as default } from "@/components/shell/screens";
