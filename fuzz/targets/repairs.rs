//! Any text between two fences: the hosts' repairs, and our own.
#![no_main]

use skillfit::edit::mend::mend;
use skillfit::hosts::HOSTS;
use skillfit::hosts::codex::Sidecar;
use skillfit::skill::Document;

libfuzzer_sys::fuzz_target!(|yaml: &str| {
    let document = Document::from_text(format!("---\n{yaml}\n---\nBody.\n"));
    HOSTS.iter().for_each(|host| _ = host.read(&document));
    if let Some(mended) = mend(&document, "a", HOSTS) {
        assert!(mended.ends_with("Body.\n"));
    }
    Sidecar::guarded(yaml);
});
