export { Overview as default } from "@/components/shell/lazy-pages";
