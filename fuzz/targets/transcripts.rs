//! Any bytes as each host's transcript.
#![no_main]

use skillfit::usage::transcripts::{FORMATS, Session, scan};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in FORMATS {
        scan(format, bytes, &mut Session::default()).unwrap();
    }
});
