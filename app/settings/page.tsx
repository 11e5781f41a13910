export { SettingsPage as default } from "@/components/shell/lazy-pages";
