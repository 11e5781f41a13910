export { NotFoundPage as default } from "@/components/shell/lazy-pages";
