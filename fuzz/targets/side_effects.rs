//! Any description and body through the side-effect scanner, and the other rules that read prose.
#![no_main]

mod common;

use skillfit::project::Project;
use skillfit::setup::Setup;
use skillfit::skill::Document;
use skillfit::syntax::yaml::quote;
use skillfit::files::{Environment, Tree};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (description, body) = text.split_once('\n').unwrap_or((text, ""));
    let source =
        common::OneSkill(Document::from_text(format!("---\ndescription: {}\n---\n{body}", quote(description))).into());
    let place = Environment::around(common::ROOT, None);
    let tree = Tree::new(&place, &source);
    let setup = Setup::load(&tree, &common::flags()).unwrap();
    for finding in setup.check(&Project::load(&tree, &setup.request)) {
        assert!(tree.document(finding.file).text.get(finding.span).is_some());
    }
});
