#!/usr/bin/env node
// This is dist/cli.js. It picks a bundle, because loading code is most of a short command's time.
import { setFlagsFromString } from "node:v8";

// Node 20 leaves V8's quick compiler off, and most of a message's code never gets hot enough for the other one.
setFlagsFromString("--sparkplug");

const command = process.argv[2] ?? "";
await import(["send", "ask", "inbox"].includes(command) ? `./${command}/main.js` : "./main.js");
