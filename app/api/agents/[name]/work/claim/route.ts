export { claimTurnsRoute as POST } from "@/lib/server/routes/runners";
