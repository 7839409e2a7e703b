//! `--base`: a change is blamed only for what it brings.

use crate::scratch::{DEPLOY, LOSES_TEXT, Scratch, at, skill};

fn nearly_full() -> Scratch {
    let scratch = Scratch::with([
        (".claude/settings.json".into(), r#"{"model": "claude-sonnet-4-6"}"#.into()),
        (at("review"), skill(&"r".repeat(900))),
        (at("triage"), skill(&"t".repeat(600))),
    ]);
    scratch.commit();
    scratch
}

#[test]
fn old_findings_are_counted_and_only_sarif_lists_them() {
    let scratch = Scratch::with([(at("old"), LOSES_TEXT)]);
    scratch.commit();
    let run = scratch.run("--base HEAD");
    assert!(run.status == 0 && run.out.contains("1 finding that the base already had"), "{}", run.out);
    scratch.write(at("ship"), DEPLOY);
    assert_eq!(scratch.rules("--base HEAD"), ["unguarded-side-effect"]);
    assert_eq!(scratch.run("--base HEAD --format sarif").json()["runs"][0]["results"].as_array().unwrap().len(), 2);
    assert!(!scratch.run("--base HEAD --diff").out.contains("old"));
    assert_eq!(scratch.git("status --short"), "?? .claude/skills/ship/");
}

#[test]
fn a_finding_that_moved_or_was_renamed_is_old_but_a_copy_of_it_is_new() {
    let scratch = Scratch::with([(at("ship"), DEPLOY), (at("codes"), LOSES_TEXT)]);
    scratch.commit();
    scratch.git("mv .claude/skills/ship .claude/skills/launch");
    scratch.write(at("launch"), DEPLOY.replace("name: ship", "name: launch").replace("1. ", "First build.\n\n1. "));
    assert!(scratch.rules("--base HEAD").is_empty());
    scratch.write(at("more-codes"), LOSES_TEXT);
    assert_eq!(scratch.findings("--base HEAD")[0]["path"], at("more-codes"));
}

#[test]
fn the_merge_base_counts_and_not_the_tip() {
    let scratch = Scratch::with([(at("old"), LOSES_TEXT)]);
    scratch.commit();
    scratch.git("branch feature");
    scratch.run("--fix");
    scratch.commit();
    scratch.git("switch -q feature");
    assert_eq!(scratch.run("--base main").status, 0);
}

#[test]
fn a_new_overflow_is_pinned_on_its_cause_and_names_who_pays() {
    let scratch = nearly_full();
    scratch.write(at("api"), skill(&"a".repeat(404)));
    let finding = &scratch.findings("--base HEAD")[0];
    assert_eq!(finding["path"], at("api"));
    assert!(
        finding["message"]
            .as_str()
            .unwrap()
            .contains("This change adds 412 characters, and 1 skill that it does not touch must pay: triage."),
        "{finding}"
    );
    let markdown = scratch.run("--base HEAD --format markdown").out;
    assert!(
        markdown.contains("(**+412**)")
            && markdown.contains("Added: `api` (+412)")
            && markdown.contains("Dropped to a bare name: `triage`"),
        "{markdown}"
    );

    scratch.commit();
    scratch.write(at("api"), skill(&"a".repeat(403)));
    assert!(scratch.rules("--base HEAD").is_empty());
    scratch.write(at("api"), skill(&"a".repeat(405)));
    assert_eq!(scratch.rules("--base HEAD"), ["listing-over-budget"]);
}

#[test]
fn a_lower_limit_is_pinned_on_the_settings() {
    let scratch = nearly_full();
    scratch.write(".claude/settings.json", r#"{"model": "claude-sonnet-4-6", "skillListingBudgetFraction": 0.009}"#);
    assert_eq!(scratch.findings("--base HEAD")[0]["path"], ".claude/settings.json");
}

#[test]
fn deleting_a_file_can_break_a_skill_that_is_not_touched() {
    let scratch = Scratch::with([
        (at("a"), skill("Fine.") + "Read [this](notes.md).\n"),
        (".claude/skills/a/notes.md".into(), "Notes.".into()),
    ]);
    scratch.commit();
    scratch.git("rm -q .claude/skills/a/notes.md");
    assert_eq!(scratch.rules("--base HEAD"), ["broken-reference"]);
}

#[cfg(unix)]
#[test]
fn links_in_the_base_resolve_within_it() {
    let scratch = Scratch::with([("library/a/SKILL.md", LOSES_TEXT)]);
    scratch.link(".claude/skills", "../library");
    scratch.commit();
    scratch.write("library/a/SKILL.md", format!("{LOSES_TEXT}More.\n"));
    assert_eq!(scratch.run("--base HEAD").status, 0);
}

#[test]
fn an_unknown_base_says_how_to_fetch_it_and_a_first_commit_has_none() {
    let run = nearly_full().run("--base origin/trunk");
    assert!(run.status == 2 && run.err.contains("git fetch origin trunk"), "{}", run.err);
    let unborn = Scratch::with([(at("a"), LOSES_TEXT)]);
    unborn.git("init -q");
    assert_eq!(unborn.run("--base HEAD").status, 1);
}

#[test]
fn a_moved_package_and_a_moved_sidecar_bring_nothing_new() {
    let scratch = Scratch::with([
        ("a/.claude/settings.json", r#"{"skillListingBudgetFraction": 0.001}"#),
        ("a/.claude/skills/x/SKILL.md", &skill("One.")),
        ("a/.agents/skills/y/SKILL.md", &skill("Two.")),
        ("a/.agents/skills/y/agents/openai.yaml", "policy:\n  allow_implicit_invocation: no\n"),
    ]);
    scratch.commit();
    scratch.git("mv a b");
    assert_eq!((scratch.rules("").len(), scratch.rules("--base HEAD").len()), (2, 0));
}

#[cfg(unix)]
#[test]
fn a_change_is_seen_in_a_file_of_any_name() {
    let scratch = Scratch::with([("texts/codes.txt", skill("Fine."))]);
    scratch.link(&at("codes"), "../../../texts/codes.txt");
    scratch.commit();
    scratch.write("texts/codes.txt", LOSES_TEXT);
    assert_eq!(scratch.rules("--base HEAD"), ["lost-description-text"]);
}
