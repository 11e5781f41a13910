import fc from "fast-check";

// Property tests are repeatable. Set TEST_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });
