// Next runs this in the browser before any of the app's modules. A web worker must import it first.
import { config } from "zod/v4/core";

// The first object schema that is made probes `new Function`, which the content security policy forbids.
config({ jitless: true });
