//! Any skill through every fix and every report. A second run must find nothing more to fix.
#![no_main]

mod common;

use skillfit::fix::{Fixer, patch};
use skillfit::project::Project;
use skillfit::report::{self, Report};
use skillfit::rules::Safety;
use skillfit::setup::Setup;
use skillfit::skill::Document;
use skillfit::files::{Drafts, Overlay, Environment, Tree};

fn fix(tree: &Tree) -> Drafts {
    let flags = common::flags();
    let setup = Setup::load(tree, &flags).unwrap();
    let project = &Project::load(tree, &setup.request);
    let findings = &setup.check(project);
    let plan = Fixer { project, flags: &flags, baseline: None, safety: Safety::Unsafe, work_tree: None }
        .plan(findings, &[])
        .unwrap();
    let patch = &patch::render(tree, &plan.drafts);
    let report = Report {
        project,
        findings,
        old: &[],
        baseline: None,
        skills: 1,
        fixed: &[],
        held_back: &[],
        patch,
        silenced: &[],
        config: "",
        category: None,
        notices: &[],
    };
    report::human::render(&report, Default::default());
    report::markdown::render(&report);
    report::github::render(&report);
    plan.drafts
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (place, source) = (Environment::around(common::ROOT, None), common::OneSkill(Document::new(bytes.to_vec()).into()));
    let tree = Tree::new(&place, &source);
    let drafts = fix(&tree);
    if !drafts.is_empty() {
        assert!(fix(&Tree::new(&place, &Overlay { base: &tree, drafts: &drafts })).is_empty());
    }
});
