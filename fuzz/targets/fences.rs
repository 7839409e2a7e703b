//! Any bytes as a skill: every host finds its frontmatter or says why not, and points into the file.
#![no_main]

use skillfit::hosts::HOSTS;
use skillfit::skill::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let document = Document::new(bytes.to_vec());
    document.prepare();
    for fault in HOSTS.iter().filter_map(|host| host.read(&document).fault.as_ref()) {
        assert!(document.text.get(fault.span.clone()).is_some());
    }
});
