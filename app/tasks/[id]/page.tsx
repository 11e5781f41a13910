export { TaskPage as default } from "@/components/tasks/task-page";
