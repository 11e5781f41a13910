export { ClientRoutePage as default } from "@/components/shell/lazy-pages";
