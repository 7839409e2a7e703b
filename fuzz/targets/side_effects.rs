#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| skillfit::fuzzing::side_effects(input));
