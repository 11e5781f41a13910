export { testHomeRoute as POST } from "@/lib/server/routes/home-channel";
