//! The engine as a long-lived caller uses it.

use std::fs;

use super::workspace;
use crate::{Safety, Workspace};

const SKILL: &str = ".claude/skills/a/SKILL.md";
const FINE: &str = "---\nname: a\ndescription: Explain tables.\n---\nAnswer.\n";
const MISSPELLED: &str = "---\nname: a\ndescripton: Explain tables.\n---\nAnswer.\n";
const DEAD_LINK: &str = "---\nname: a\ndescription: Explain tables.\n---\nRead [it](./more.md).\n";

fn rules(workspace: &Workspace) -> Vec<String> {
    workspace
        .check()
        .unwrap()
        .findings
        .iter()
        .map(|finding| finding.rule.to_string())
        .collect()
}

fn on_disk(skill: &str) -> (tempfile::TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join(SKILL).parent().unwrap()).unwrap();
    fs::write(folder.path().join(SKILL), skill).unwrap();
    let workspace = Workspace::open(folder.path()).unwrap();
    (folder, workspace)
}

#[test]
fn a_buffer_counts_in_place_of_its_file_until_it_is_closed() {
    let mut workspace = workspace(&[(SKILL, FINE)]);
    workspace.set_buffer(SKILL, MISSPELLED.into());
    assert_eq!(rules(&workspace), ["misspelled-key"]);
    workspace.close_buffer(SKILL);
    assert_eq!(rules(&workspace), [""; 0]);
}

#[test]
fn a_buffer_may_be_a_new_file_or_the_config() {
    let mut workspace = workspace(&[
        (SKILL, DEAD_LINK),
        (
            ".claude/skills/b/SKILL.md",
            &MISSPELLED.replace(": a", ": b"),
        ),
    ]);
    assert_eq!(rules(&workspace), ["broken-reference", "misspelled-key"]);
    workspace.set_buffer(".claude/skills/a/more.md", "More.\n".into());
    assert_eq!(rules(&workspace), ["misspelled-key"]);
    workspace.set_buffer("skillfit.toml", "rules = 1".into());
    assert!(workspace.check().is_err());
    workspace.set_buffer("skillfit.toml", "exclude = ['**/b/**']".into());
    assert_eq!(rules(&workspace), [""; 0]);
}

#[test]
fn an_analysis_outlives_its_workspace() {
    let analysis = workspace(&[(SKILL, MISSPELLED)]).check().unwrap();
    let location = &analysis.findings[0].location;
    assert_eq!((&*location.path, location.start.line), (SKILL, 3));
}

#[test]
fn a_fix_gives_edits_only_until_the_workspace_changes() {
    let mut workspace = workspace(&[(SKILL, FINE)]);
    workspace.set_buffer(SKILL, MISSPELLED.into());
    let fix = workspace.check().unwrap().findings.remove(0).fix.unwrap();
    let edits = workspace.edits(&fix).unwrap();
    assert_eq!(
        edits[0].lines.as_ref().unwrap().new,
        "description: Explain tables.\n"
    );
    workspace.set_buffer(SKILL, format!("\n{MISSPELLED}"));
    assert!(workspace.edits(&fix).is_err());
}

#[test]
fn changes_on_disk_count_once_they_are_announced() {
    let (folder, mut workspace) = on_disk(FINE);
    assert_eq!(rules(&workspace), [""; 0]);
    fs::write(folder.path().join(SKILL), DEAD_LINK).unwrap();
    workspace.invalidate(SKILL);
    assert_eq!(rules(&workspace), ["broken-reference"]);
    fs::write(folder.path().join(".claude/skills/a/more.md"), "More.\n").unwrap();
    workspace.invalidate(".claude/skills/a/more.md");
    assert_eq!(rules(&workspace), [""; 0]);
    fs::remove_dir_all(folder.path().join(".claude/skills/a")).unwrap();
    workspace.invalidate(".claude/skills/a");
    assert_eq!(workspace.check().unwrap().skills, 0);
}

#[test]
fn a_file_that_changes_between_two_readings_is_an_error() {
    let (folder, mut workspace) = on_disk(MISSPELLED);
    workspace.check().unwrap();
    fs::write(folder.path().join(SKILL), "é").unwrap();
    let error = workspace.check().err().unwrap().to_string();
    assert!(
        error.contains("changed while skillfit was running"),
        "{error}"
    );
    workspace.invalidate(SKILL);
    assert!(workspace.check().is_ok());
}

#[test]
fn suppressions_hold_in_every_file_that_instructs_a_model() {
    let manual = FINE.replace("name: a", "name: a\ndisable-model-invocation: true");
    let call = "Use the `a` skill.\n";
    let suppressed = format!("<!-- skillfit: ignore[hidden-skill-called] -->\n{call}");
    for path in [".claude/rules/style.md", "docs/more.md"] {
        let with = |text| {
            workspace(&[
                (SKILL, &manual),
                ("CLAUDE.md", "@docs/more.md\n"),
                (path, text),
            ])
        };
        assert_eq!(rules(&with(call)), ["hidden-skill-called"], "{path}");
        assert_eq!(rules(&with(&suppressed)), [""; 0], "{path}");
    }
}

#[test]
fn a_settings_key_is_found_by_its_place_and_not_by_its_text() {
    let settings = "{\n\"env\": {\"skillOverride\": \"x\"},\n\"skillOverride\": {}\n}\n";
    let workspace = workspace(&[(SKILL, FINE), (".claude/settings.json", settings)]);
    let analysis = super::fix(&workspace, Safety::Unsafe).analysis;
    assert_eq!(analysis.findings[0].location.start.line, 3);
    assert!(
        analysis.patch.contains("\n+\"skillOverrides\": {}\n"),
        "{}",
        analysis.patch
    );
    assert!(!analysis.patch.contains("-\"env"), "{}", analysis.patch);
}
