export { readSettingsRoute as GET, writeSettingsRoute as PUT } from "@/lib/server/routes/account";
