// Next runs this in the browser before any of the app's modules.
import { config } from "zod/v4/core";

// The first object schema that is made probes `new Function`, which the content security policy forbids.
config({ jitless: true });
