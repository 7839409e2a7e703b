//! `--staged` and the hooks: a commit is judged by what it holds.

use crate::scratch::{DEPLOY, LOSES_TEXT, Run, Scratch, at, in_repository, skill};

fn committed() -> Scratch {
    let scratch = Scratch::with([(at("a"), skill("Fine."))]);
    scratch.commit();
    scratch
}

#[test]
fn only_the_index_counts() {
    let scratch = committed();
    scratch.write(at("draft"), LOSES_TEXT);
    scratch.write(at("a"), LOSES_TEXT);
    scratch.write("skillfit.toml", "not toml");
    scratch.git("add -N .claude/skills/draft");
    assert_eq!(scratch.run("--staged").status, 0);

    scratch.git("add .claude/skills/a");
    scratch.write(at("a"), skill("Mended, but not staged."));
    assert_eq!(scratch.rules("--staged"), ["lost-description-text"]);
    std::fs::remove_dir_all(scratch.project.join(".claude")).unwrap();
    assert_eq!(
        scratch.rules("--staged --base HEAD"),
        ["lost-description-text"]
    );
}

#[test]
fn a_file_that_is_not_staged_is_missing() {
    let scratch = committed();
    scratch.write(at("a"), skill("Fine.") + "Read [this](notes.md).\n");
    scratch.write(".claude/skills/a/notes.md", "Notes.");
    scratch.git("add -u");
    assert_eq!(
        (scratch.rules("").len(), scratch.rules("--staged")),
        (0, vec!["broken-reference".to_owned()])
    );
}

#[test]
fn alone_it_judges_all_and_with_a_base_only_what_the_commit_brings() {
    let scratch = Scratch::with([(at("old"), LOSES_TEXT)]);
    assert_eq!(scratch.run("--staged").status, 2);
    scratch.git("init -q");
    scratch.git("add -A");
    assert_eq!(scratch.run("--staged --base HEAD").status, 1);
    scratch.commit();
    assert_eq!(
        (
            scratch.run("--staged").status,
            scratch.run("--staged --base HEAD").status
        ),
        (1, 0)
    );
}

#[test]
fn a_fix_stops_the_commit_until_it_is_staged() {
    let scratch = committed();
    scratch.write(".agents/skills/ship/SKILL.md", DEPLOY);
    scratch.git("add -A");
    for _ in 0..2 {
        let run = scratch.run("--staged --fix");
        assert!(
            run.status == 1
                && run.out.contains("`git add`")
                && run.out.contains("agents/openai.yaml"),
            "{}",
            run.out
        );
    }
    scratch.git("add -A");
    assert_eq!(scratch.run("--staged --fix").status, 0);
}

#[test]
fn a_fix_never_overwrites_what_is_not_staged() {
    let scratch = committed();
    scratch.write(at("a"), LOSES_TEXT);
    scratch.git("add -A");
    scratch.write(at("a"), format!("{LOSES_TEXT}Mine.\n"));
    assert_eq!(scratch.run("--staged --fix").status, 1);
    assert_eq!(scratch.read(at("a")), format!("{LOSES_TEXT}Mine.\n"));
}

#[cfg(unix)]
#[test]
fn the_published_hooks_judge_the_commit_that_git_is_making() {
    use std::os::unix::fs::PermissionsExt;
    let hooks = std::fs::read_to_string(in_repository(".pre-commit-hooks.yaml")).unwrap();
    let entries: Vec<_> = hooks
        .lines()
        .filter_map(|line| line.strip_prefix("  entry: skillfit"))
        .collect();
    assert_eq!(entries.len(), 2);
    for arguments in entries {
        let scratch = committed();
        scratch.write(
            ".git/hooks/pre-commit",
            format!(
                "#!/bin/sh\n'{}'{arguments}\n",
                env!("CARGO_BIN_EXE_skillfit")
            ),
        );
        std::fs::set_permissions(
            scratch.project.join(".git/hooks/pre-commit"),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        scratch.write(at("a"), LOSES_TEXT);
        scratch.git("commit -q --allow-empty -m unrelated");
        let commit_all = [
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.invalid",
            "commit",
            "-qam",
            "all",
        ];
        assert_eq!(Run::of(scratch.command("git").args(commit_all)).status, 1);
    }
}

#[test]
fn what_only_this_machine_ignores_is_left_out_as_it_is_in_ci() {
    let global = "[core]\nexcludesFile = ~/mine\n";
    for files in [
        vec![(".git/info/exclude", "draft/\n")],
        vec![("../home/.config/git/ignore", "draft/\n")],
        vec![("../home/.gitconfig", global), ("../home/mine", "draft/\n")],
    ] {
        let scratch = committed();
        scratch.write(at("draft"), LOSES_TEXT);
        files
            .iter()
            .for_each(|(path, text)| scratch.write(path, text));
        assert!(scratch.rules("").is_empty(), "{files:?}");
        scratch.git("add -f .claude");
        assert_eq!(scratch.rules("").len(), 1, "{files:?}");
    }
}

#[test]
fn a_missing_file_is_missing_whatever_this_machine_ignores() {
    let scratch = committed();
    scratch.write(at("a"), skill("Fine.") + "Read [this](notes.md).\n");
    scratch.write(".git/info/exclude", "notes.md\n");
    assert_eq!(scratch.rules(""), ["broken-reference"]);
}

#[cfg(unix)]
#[test]
fn a_link_whose_target_is_not_staged_leads_nowhere() {
    let scratch = Scratch::new();
    scratch.link(&at("a"), "../../../docs/a.md");
    scratch.commit();
    scratch.write("docs/a.md", skill("Explain tables."));
    assert_eq!(scratch.rules("--staged"), ["skill-not-loaded"]);
}
