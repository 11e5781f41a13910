export { TaskPage as default } from "@/components/shell/screens";
