#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| skillfit::fuzzing::repairs(input));
