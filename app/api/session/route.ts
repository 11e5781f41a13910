export { signInRoute as POST, signOutRoute as DELETE } from "@/lib/server/routes/account";
