//! `--base`: a change is blamed only for what it brings.

use crate::scratch::{DEPLOY, LOSES_TEXT, Scratch, at, skill};

fn nearly_full() -> Scratch {
    let scratch = Scratch::with([
        (
            ".claude/settings.json".into(),
            r#"{"model": "claude-sonnet-4-6"}"#.into(),
        ),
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
    assert!(
        run.status == 0 && run.out.contains("1 finding that the base already had"),
        "{}",
        run.out
    );
    scratch.write(at("ship"), DEPLOY);
    assert_eq!(scratch.rules("--base HEAD"), ["unguarded-side-effect"]);
    assert_eq!(
        scratch.run("--base HEAD --format sarif").json()["runs"][0]["results"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert!(!scratch.run("--base HEAD --diff").out.contains("old"));
    assert_eq!(scratch.git("status --short"), "?? .claude/skills/ship/");
}

#[test]
fn a_finding_that_moved_or_was_renamed_is_old_but_a_copy_of_it_is_new() {
    let scratch = Scratch::with([(at("ship"), DEPLOY), (at("codes"), LOSES_TEXT)]);
    scratch.commit();
    scratch.git("mv .claude/skills/ship .claude/skills/launch");
    scratch.write(
        at("launch"),
        DEPLOY
            .replace("name: ship", "name: launch")
            .replace("1. ", "First build.\n\n1. "),
    );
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
        finding["message"].as_str().unwrap().contains(
            "This change adds 412 characters, and 1 skill that it does not touch must pay: triage."
        ),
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
    let finding = &scratch.findings("--base HEAD")[0];
    assert!(
        finding["severity"] == "warning"
            && finding["message"]
                .as_str()
                .unwrap()
                .contains("must give back 1.")
    );
    scratch.write(at("zones"), skill(&"z".repeat(700)));
    assert_eq!(scratch.run("--base HEAD").status, 1);
}

#[test]
fn a_lower_limit_is_pinned_on_the_settings() {
    let scratch = nearly_full();
    scratch.write(
        ".claude/settings.json",
        r#"{"model": "claude-sonnet-4-6", "skillListingBudgetFraction": 0.009}"#,
    );
    assert_eq!(
        scratch.findings("--base HEAD")[0]["path"],
        ".claude/settings.json"
    );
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
    assert!(
        run.status == 2 && run.err.contains("git fetch origin trunk"),
        "{}",
        run.err
    );
    let unborn = Scratch::with([(at("a"), LOSES_TEXT)]);
    unborn.git("init -q");
    assert_eq!(unborn.run("--base HEAD").status, 1);
}

#[test]
fn a_moved_package_and_a_moved_sidecar_bring_nothing_new() {
    let scratch = Scratch::with([
        (
            "a/.claude/settings.json",
            r#"{"skillListingBudgetFraction": 0.001}"#,
        ),
        ("a/.claude/skills/x/SKILL.md", &skill("One.")),
        ("a/.agents/skills/y/SKILL.md", &skill("Two.")),
        (
            "a/.agents/skills/y/agents/openai.yaml",
            "policy:\n  allow_implicit_invocation: no\n",
        ),
    ]);
    scratch.commit();
    scratch.git("mv a b");
    assert_eq!(
        (scratch.rules("").len(), scratch.rules("--base HEAD").len()),
        (2, 0)
    );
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

fn guarded() -> String {
    DEPLOY.replace("name: ship", "name: ship\ndisable-model-invocation: true")
}

/// The rules of what is new once `change` is made to a commit of `files`.
fn new_after(files: &[(&str, &str)], change: impl Fn(&Scratch)) -> Vec<String> {
    let scratch = Scratch::with(files.iter().copied());
    scratch.commit();
    assert!(scratch.rules("--base HEAD").is_empty());
    change(&scratch);
    scratch.rules("--base HEAD")
}

#[test]
fn a_finding_is_new_once_it_is_worse_in_any_way() {
    let (ship, side_effect) = (&*at("ship"), ["unguarded-side-effect"]);
    let shared = ".agents/skills/ship/SKILL.md";
    let on_two_hosts = [
        (shared, &*guarded()),
        (".codex/config.toml", ""),
        (".pi/settings.json", "{}"),
    ];
    assert_eq!(
        new_after(&on_two_hosts, |scratch| scratch.write(shared, DEPLOY)),
        side_effect
    );
    let destroys_too = format!("{DEPLOY}2. Run `terraform destroy`.\n");
    assert_eq!(
        new_after(&[(ship, DEPLOY)], |scratch| scratch
            .write(ship, &destroys_too)),
        side_effect
    );
    assert_eq!(
        new_after(&[(ship, DEPLOY)], |scratch| scratch
            .write(format!("app/{ship}"), DEPLOY)),
        side_effect
    );
    let two_copies = [(ship, DEPLOY), (&format!("app/{ship}"), &guarded())];
    assert_eq!(
        new_after(&two_copies, |scratch| scratch
            .write(format!("app/{ship}"), DEPLOY)),
        side_effect
    );
    #[cfg(unix)]
    assert_eq!(
        new_after(&[(ship, DEPLOY)], |scratch| scratch
            .link("app/.claude", "../.claude")),
        side_effect
    );
    let with = |field: &str| DEPLOY.replace("name: ship", &format!("name: ship\n{field}"));
    assert_eq!(
        new_after(&[(ship, DEPLOY)], |scratch| scratch
            .write(ship, with("allowed-tools: Bash"))),
        side_effect
    );
    assert_eq!(
        new_after(&[(ship, &with("paths: k8s/**"))], |scratch| scratch
            .write(ship, DEPLOY)),
        side_effect
    );
    let go_live = |scratch: &Scratch| _ = scratch.git("mv drafts .claude/skills/ship");
    assert_eq!(
        new_after(
            &[("drafts/SKILL.md", DEPLOY), (&at("a"), &skill("Fine."))],
            go_live
        ),
        side_effect
    );
    let loses_more = |scratch: &Scratch| scratch.write(ship, skill("Explain #ops tickets #12"));
    assert_eq!(
        new_after(&[(ship, &skill("Explain tickets #12"))], loses_more),
        ["lost-description-text"]
    );
    let points = skill("Fine.") + "Read [this](gone.md).\n";
    let twice = format!("{points}Then [again](gone.md).\n");
    assert_eq!(
        new_after(&[(ship, &points)], |scratch| scratch.write(ship, &twice)),
        ["broken-reference"]
    );
}

#[test]
fn a_size_past_its_limit_may_grow_a_little_but_not_clearly() {
    let body = |lines| format!("---\ndescription: Fine.\n---\n{}", "Line.\n".repeat(lines));
    let grown = |before: String, after: String| {
        new_after(&[(&at("a"), &before)], |scratch| {
            scratch.write(at("a"), &after)
        })
    };
    assert!(grown(body(510), body(560)).is_empty() && grown(body(900), body(501)).is_empty());
    assert_eq!(grown(body(510), body(561)), ["body-too-long"]);
    assert!(grown(skill(&"x".repeat(1600)), skill(&"x".repeat(1700))).is_empty());
    assert_eq!(
        grown(skill(&"x".repeat(1600)), skill(&"x".repeat(2000))),
        ["description-too-long"]
    );
}

#[test]
fn a_finding_that_gets_milder_or_keeps_its_skill_under_another_name_is_old() {
    let ship = &*at("ship");
    let both = format!("{DEPLOY}2. Run `terraform destroy`.\n");
    assert!(new_after(&[(ship, &both)], |scratch| scratch.write(ship, DEPLOY)).is_empty());
    let rename_and_reuse = |scratch: &Scratch| {
        scratch.git("mv .claude/skills/ship .claude/skills/ship-legacy");
        scratch.write(ship, skill("Fine."));
    };
    assert!(new_after(&[(ship, DEPLOY)], rename_and_reuse).is_empty());
    let long = skill("Fine.") + &"Line.\n".repeat(600);
    assert!(
        new_after(&[(ship, &long)], |scratch| scratch
            .write(".cursor/rules/a.md", ""))
        .is_empty()
    );
    let rename_and_edit = |scratch: &Scratch| {
        scratch.git("mv .claude/skills/ship .claude/skills/send");
        scratch.write(at("send"), long.replace("Fine.", "Good.") + "More.\n");
    };
    assert!(new_after(&[(ship, &long)], rename_and_edit).is_empty());
}

#[test]
fn a_change_that_silences_its_own_finding_is_named_in_every_report() {
    let with = |line: &str| DEPLOY.replace("name: ship", &format!("name: ship\n{line}"));
    for (config, text, by) in [
        ("exclude = ['**']", DEPLOY.to_owned(), "skillfit.toml"),
        (
            "rules.unguarded-side-effect = 'note'",
            DEPLOY.to_owned(),
            "skillfit.toml",
        ),
        (
            "",
            with("# skillfit: ignore[unguarded-side-effect]"),
            "a suppression",
        ),
        ("", with("disable-model-invocation: false"), "an opt-out"),
    ] {
        let scratch = Scratch::with([(at("ship"), guarded())]);
        scratch.commit();
        scratch.write("skillfit.toml", config);
        scratch.write(at("ship"), text);
        for format in ["human", "markdown", "github", "gitlab", "json"] {
            let run = scratch.run(&format!("--base HEAD --format {format}"));
            let is_named = ["silences its own error unguarded-side-effect", by]
                .iter()
                .all(|words| run.out.contains(words));
            assert!(run.status == 0 && is_named, "{format}: {}", run.out);
        }
        scratch.commit();
        scratch.write(
            at("ship"),
            scratch.read(at("ship")) + "2. Run `terraform destroy`.\n",
        );
        assert!(!scratch.run("--base HEAD").out.contains("silences"));
    }
}

#[test]
fn silencing_an_old_finding_is_no_news() {
    let scratch = Scratch::with([(at("ship"), DEPLOY)]);
    scratch.commit();
    scratch.write("skillfit.toml", "exclude = ['**']");
    assert!(!scratch.run("--base HEAD").out.contains("silences"));
}

#[test]
fn a_submodule_is_compared_with_its_own_past() {
    let mut scratch = Scratch::with([("old/SKILL.md", LOSES_TEXT)]);
    scratch.commit();
    scratch.project = scratch.make_room("../outer/x").with_file_name("");
    scratch.git("init -q");
    scratch.git("-c protocol.file.allow=always submodule add -q ../project .claude/skills");
    scratch.commit();
    assert!(scratch.rules("--base HEAD").is_empty());
    scratch.write(at("ship"), DEPLOY);
    for arguments in ["add -A", "commit -qm ship"] {
        scratch.git(&format!("-C .claude/skills {arguments}"));
    }
    assert!(scratch.rules("--staged --base HEAD").is_empty());
    scratch.commit();
    assert_eq!(scratch.rules("--base HEAD~1"), ["unguarded-side-effect"]);
}

#[cfg(unix)]
#[test]
fn git_runs_no_program_that_the_repository_names() {
    for key in ["filter.a=b.clean", "filter.a=b.process", "core.fsmonitor"] {
        let scratch = Scratch::with([(at("a"), skill("Fine."))]);
        scratch.commit();
        scratch.write(".git/info/attributes", "* filter=a=b\n");
        scratch.git(&format!("config {key} 'touch ran; cat'"));
        let index = std::fs::File::options()
            .write(true)
            .open(scratch.project.join(".git/index"))
            .unwrap();
        index
            .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1))
            .unwrap();
        for arguments in ["--base HEAD", "--staged --base HEAD"] {
            assert!(
                scratch.run(arguments).status == 0 && !scratch.project.join("ran").exists(),
                "{key} {arguments}"
            );
        }
    }
}

/// Twenty skills, each changed since the commit before, in a clone made with `options`.
fn cloned(options: &str) -> Scratch {
    let skills = |text: &str| {
        (0..20)
            .map(|number| {
                (
                    at(&format!("s{number}")),
                    skill(&format!("{text} {number}")),
                )
            })
            .collect::<Vec<_>>()
    };
    let mut scratch = Scratch::with(skills("Before"));
    scratch.write(format!("app/{}", at("old")), LOSES_TEXT);
    scratch.commit();
    skills("After")
        .iter()
        .for_each(|(path, text)| scratch.write(path, text));
    scratch.commit();
    scratch.git("config uploadpack.allowFilter true");
    scratch.git("config uploadpack.allowAnySHA1InWant true");
    scratch.git(&format!("clone -q --no-local {options} . ../clone"));
    scratch.project = scratch.root.join("clone");
    scratch
}

#[test]
fn a_partial_clone_fetches_the_bases_files_at_once() {
    for (filter, fetches) in [("blob:none", 1), ("tree:0", 2)] {
        let scratch = cloned(&format!("--filter={filter}"));
        let packs = || {
            scratch
                .project
                .join(".git/objects/pack")
                .read_dir()
                .unwrap()
                .flatten()
        };
        let count = || {
            packs()
                .filter(|file| {
                    file.path()
                        .extension()
                        .is_some_and(|ending| ending == "pack")
                })
                .count()
        };
        let before = count();
        let run = scratch.run("--base HEAD~1");
        assert_eq!((run.status, count() - before), (0, fetches), "{}", run.err);
    }
    let scratch = cloned("--filter=blob:none");
    scratch.git("config core.sshCommand 'touch ran'");
    let run = scratch.run("--base HEAD~1");
    assert!(
        run.status == 2 && run.err.contains("core.sshcommand"),
        "{}",
        run.err
    );
}

#[test]
fn what_a_sparse_checkout_lacks_is_not_taken_for_removed() {
    let scratch = cloned("--sparse");
    scratch.git("sparse-checkout set app");
    assert!(
        !scratch
            .run("--base HEAD~1 --format markdown")
            .out
            .contains("Removed")
    );
}

#[test]
fn two_plugins_of_one_name_each_have_their_own_budget() {
    let scratch = Scratch::new();
    let add_plugin = |folder: &str, skills: usize| {
        scratch.write(
            format!("{folder}/.claude-plugin/plugin.json"),
            r#"{"name": "same"}"#,
        );
        for number in 0..skills {
            let text = skill(&"Explain tables. ".repeat(56));
            scratch.write(format!("{folder}/skills/s{number}/SKILL.md"), text);
        }
    };
    add_plugin("a", 35);
    add_plugin("b", 5);
    scratch.commit();
    add_plugin("b", 30);
    let over = "--select listing-over-budget";
    assert_eq!(scratch.rules(over).len(), 2);
    let new = scratch.findings(&format!("{over} --base HEAD"));
    assert_eq!(new.len(), 1);
    assert!(new[0]["severity"] == "error" && new[0]["message"].to_string().contains("`same (b)`"));
}

fn with_callers() -> Scratch {
    let scratch = Scratch::with([
        (at("tides"), skill("Reads tide tables.")),
        (
            at("trip"),
            skill("Plans.") + "Mind the tides. Run `/tides`, then GET /tides/today.\n",
        ),
        (
            ".claude/agents/pilot.md".into(),
            "---\nname: pilot\ndescription: Pilots.\n---\nThe `tides` skill has the hour.\n".into(),
        ),
        (
            "CLAUDE.md".into(),
            "Spring tides are in `src/tides/`.\n".into(),
        ),
    ]);
    scratch.commit();
    scratch
}

#[test]
fn each_file_that_still_names_a_deleted_skill_has_an_error() {
    let scratch = with_callers();
    scratch.git("rm -r .claude/skills/tides");
    assert!(scratch.findings("").is_empty());
    for flags in ["--base HEAD", "--base HEAD --staged"] {
        let findings = scratch.findings(flags);
        let places: Vec<_> = findings
            .iter()
            .map(|finding| finding["path"].as_str().unwrap())
            .collect();
        assert_eq!(places, [".claude/agents/pilot.md", &at("trip")]);
        assert!(
            findings
                .iter()
                .all(|finding| finding["rule"] == "unknown-skill-called"
                    && finding["severity"] == "error")
        );
    }
}

#[test]
fn the_callers_of_a_renamed_skill_get_its_new_name() {
    let scratch = with_callers();
    scratch.git("mv .claude/skills/tides .claude/skills/high-water");
    assert_eq!(scratch.run("--base HEAD --fix --unsafe-fixes").status, 0);
    assert!(
        scratch
            .read(at("trip"))
            .ends_with("Mind the tides. Run `/high-water`, then GET /tides/today.\n")
    );
    assert!(
        scratch
            .read(".claude/agents/pilot.md")
            .contains("The `high-water` skill")
    );
    assert!(scratch.findings("--base HEAD").is_empty());
}

#[test]
fn a_skill_that_becomes_a_command_is_not_gone() {
    let scratch = with_callers();
    scratch.make_room(".claude/commands/tides.md");
    scratch.git("mv .claude/skills/tides/SKILL.md .claude/commands/tides.md");
    assert!(scratch.findings("--base HEAD").is_empty());
}

#[test]
fn a_name_with_a_prefix_is_followed_too() {
    let changes = [
        ("mv skills/knots skills/ropes", "`boat:ropes`", 1),
        (
            "mv .claude/commands/git .claude/commands/vcs",
            "/vcs:sync",
            1,
        ),
        ("rm -r skills/knots", "`boat:knots`", 0),
    ];
    for (change, written, fixes) in changes {
        let scratch = Scratch::with([
            (
                ".claude-plugin/plugin.json",
                r#"{"name": "boat"}"#.to_owned(),
            ),
            ("skills/knots/SKILL.md", skill("Ties.")),
            ("skills/tides/SKILL.md", skill("Reads.")),
            (".claude/commands/git/sync.md", skill("Syncs.")),
            (
                "CLAUDE.md",
                "Use `boat:knots`, never `other:knots`. Then run /git:sync.\n".to_owned(),
            ),
        ]);
        scratch.commit();
        scratch.git(change);
        let findings = scratch.findings("--base HEAD");
        assert_eq!(findings.len(), 1, "{change}");
        assert_eq!(findings[0]["severity"], "error", "{change}");
        assert_eq!(
            usize::from(!findings[0]["fix"].is_null()),
            fixes,
            "{change}"
        );
        scratch.run("--base HEAD --fix --unsafe-fixes");
        assert!(scratch.read("CLAUDE.md").contains(written), "{change}");
    }
}

#[test]
fn a_skill_that_is_put_where_no_host_looks_is_gone() {
    let scratch = with_callers();
    scratch.make_room("docs/old/tides");
    scratch.git("mv .claude/skills/tides docs/old/tides");
    assert_eq!(scratch.rules("--base HEAD"), ["unknown-skill-called"; 2]);
}
