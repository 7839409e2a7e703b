//! What fixes promise, beyond the examples on the rules' pages.

use crate::scratch::{DEPLOY, LOSES_TEXT, Scratch, at, skill};

fn all_four_faults() -> Scratch {
    let section = |number| format!("## Part {number}\n\n{}\n", "A line.\n".repeat(150));
    let long_body = skill("Long.") + &(1..5).map(section).collect::<String>();
    Scratch::with(
        [
            (at("wordy \"é\""), skill(&"One more sentence. ".repeat(100))),
            (at("long one"), long_body.replace('\n', "\r\n")),
            (at("ship"), DEPLOY.trim_end().to_owned()),
            (".claude/skills/lower/skill.md".into(), LOSES_TEXT.into()),
            (
                ".claude/settings.json".into(),
                "{\n\t\"model\": \"claude-sonnet-4-6\",\n\t\"maxSkillDescriptionChars\": 1530\n}"
                    .into(),
            ),
        ]
        .map(|(path, text)| {
            (
                if cfg!(windows) {
                    path.replace('"', "")
                } else {
                    path
                },
                text,
            )
        }),
    )
}

#[test]
fn the_patch_does_what_fix_does_and_both_settle_in_one_run() {
    let (fixed, patched) = (all_four_faults(), all_four_faults());
    patched.write("../patch", patched.run("--diff --unsafe-fixes").out);
    patched.git("apply ../patch");
    std::fs::remove_file(patched.root.join("patch")).unwrap();
    assert_eq!(fixed.run("--fix --unsafe-fixes").status, 0);
    assert!(fixed.snapshot() == patched.snapshot() && patched.rules("").is_empty());
    assert_eq!(
        fixed.read(".claude/settings.json"),
        "{\n\t\"model\": \"claude-sonnet-4-6\",\n\t\"skillListingBudgetFraction\": 0.011\n}"
    );
    assert_eq!(
        fixed.read("skillfit.toml"),
        "[rules.description-too-long]\nmax-chars = 1530\n"
    );
}

#[test]
fn unsafe_fixes_wait_to_be_asked_for() {
    let scratch = all_four_faults();
    let before = scratch.snapshot();
    scratch.run("--fix");
    let changed: Vec<_> = scratch
        .snapshot()
        .into_iter()
        .filter(|(path, file)| before.get(path) != Some(file))
        .map(|(path, _)| path)
        .collect();
    assert_eq!(
        changed,
        [".claude/skills/lower/skill.md".to_owned(), at("ship")]
            .map(|path| std::path::Path::new("project").join(path))
    );
}

#[test]
fn moved_sections_keep_their_links() {
    let body = "See [codes](#rare-codes) and [the spec][spec].\n\n## Tables\n\nRun $ARGUMENTS.\na\nb\n\
         c\nd\ne\nf\ng\nh\ni\nj\nk\nl\n\n## Codes\n\n[Up](#tables), [run](scripts/x.sh), \
         [old](references/old.md), [web](https://example.org).\n\n### Rare codes\n\na\nb\nc\n\
         d\n\n[spec]: spec.md\n";
    let scratch = Scratch::with([
        (at("a"), skill("Codes.") + body),
        (
            "skillfit.toml".into(),
            "rules.body-too-long.max-lines = 26".into(),
        ),
    ]);
    scratch.write(".claude/skills/a/references/codes.md", "Taken.");
    scratch.run("--fix --unsafe-fixes");
    let (main, moved) = (
        scratch.read(at("a")),
        scratch.read(".claude/skills/a/references/codes-2.md"),
    );
    assert!(
        main.contains("[codes](references/codes-2.md#rare-codes)")
            && main.contains("$ARGUMENTS")
            && main.contains("[spec]: <spec.md>"),
        "{main}"
    );
    assert!(
        moved.contains(
            "[Up](../SKILL.md#tables), [run](../scripts/x.sh), [old](old.md), \
             [web](https://example.org)."
        ),
        "{moved}"
    );
    assert_eq!(
        scratch.read(".claude/skills/a/references/codes.md"),
        "Taken."
    );
}

#[test]
fn a_fix_that_would_bring_an_error_is_held_back() {
    let text = skill(&format!("Explain #1 {}", "x".repeat(1600)));
    let scratch = Scratch::with([(at("a"), text.as_str()), (at("b"), LOSES_TEXT)]);
    assert!(
        scratch
            .run("--fix")
            .out
            .contains("Held back lost-description-text")
    );
    assert!(
        scratch
            .run("--fix --select lost-description-text")
            .out
            .contains("Held back")
    );
    assert!(scratch.read(at("a")) == text && scratch.read(at("b")) != LOSES_TEXT);
}

#[test]
fn a_fix_that_wakes_tools_is_unsafe() {
    let safety = |more: &str| {
        Scratch::with([(at("a"), format!("\n---\ndescription: Fine.\n{more}---\n"))]).findings("")
            [0]["fix"]["safety"]
            .clone()
    };
    assert_eq!(
        [
            safety(""),
            safety("allowed-tools: Bash\n"),
            safety("'hooks' : {}\n")
        ],
        ["safe", "unsafe", "unsafe"]
    );
}

#[test]
fn the_sidecar_keeps_what_it_holds() {
    for (before, after) in [
        (
            "interface:\r\n  display_name: Ship",
            "interface:\r\n  display_name: Ship\r\npolicy:\r\n  allow_implicit_invocation: \
             false\r\n",
        ),
        (
            "policy:\n    products: [codex] # ours\n",
            "policy:\n    allow_implicit_invocation: false\n    products: [codex] # ours\n",
        ),
        (
            "policy: {}\n",
            "policy: {allow_implicit_invocation: false}\n",
        ),
        (
            "policy:\ninterface: {}\n",
            "policy:\n  allow_implicit_invocation: false\ninterface: {}\n",
        ),
    ] {
        let scratch = Scratch::with([
            (".agents/skills/ship/SKILL.md", DEPLOY),
            (".agents/skills/ship/agents/openai.yaml", before),
        ]);
        assert_eq!(scratch.run("--fix").status, 0);
        assert_eq!(
            scratch.read(".agents/skills/ship/agents/openai.yaml"),
            after
        );
    }
}

#[test]
fn codex_gets_the_least_budget_that_fits() {
    let config = "# Ours.\r\n[features]\r\nomit_skill_descriptions = false\r\n\r\n[skills]\r\n\
         max_context_tokens = 100 # tight\r\n";
    let scratch = Scratch::with([
        (".agents/skills/a/SKILL.md", skill("Fine.").as_str()),
        (".codex/config.toml", config),
    ]);
    assert_eq!(scratch.run("--fix --unsafe-fixes").status, 0);
    let budget = &scratch.run("budget --json").json()["listings"][0]["budget"];
    assert_eq!(
        scratch.read(".codex/config.toml"),
        config.replace("100", &budget["needed"].to_string())
    );
}

#[test]
fn a_read_only_file_is_named_and_the_rest_is_fixed() {
    let scratch = Scratch::with([(at("a"), LOSES_TEXT), (at("b"), LOSES_TEXT)]);
    let mut permissions = scratch
        .project
        .join(at("a"))
        .metadata()
        .unwrap()
        .permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(scratch.project.join(at("a")), permissions).unwrap();
    let run = scratch.run("--fix");
    assert!(run.status == 2 && run.err.contains(&at("a")));
    assert!(scratch.read(at("a")) == LOSES_TEXT && scratch.read(at("b")) != LOSES_TEXT);
}

#[test]
fn a_failed_write_takes_back_the_others() {
    let scratch = all_four_faults();
    std::fs::create_dir(
        scratch
            .project
            .join(".claude/skills/ship/.SKILL.md.skillfit-new"),
    )
    .unwrap();
    let before = scratch.snapshot();
    let run = scratch.run("--fix --unsafe-fixes");
    assert!(
        run.status == 2 && run.err.contains("nothing was changed"),
        "{}",
        run.err
    );
    assert!(before == scratch.snapshot());
}

#[cfg(unix)]
#[test]
fn modes_and_links_stay() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with([("library/a/SKILL.md", LOSES_TEXT)]);
    scratch.link(&at("a"), "../../../library/a/SKILL.md");
    std::fs::set_permissions(
        scratch.project.join(at("a")),
        PermissionsExt::from_mode(0o640),
    )
    .unwrap();
    assert_eq!(scratch.run("--fix").status, 0);
    assert!(scratch.project.join(at("a")).is_symlink());
    assert_eq!(
        scratch
            .project
            .join(at("a"))
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}

#[cfg(unix)]
#[test]
fn nothing_outside_is_read_or_written_through_a_link() {
    let scratch = Scratch::with([
        (
            "../outside/a/SKILL.md",
            "---\ndescription: SECRET #1\n---\n",
        ),
        (".agents/skills/ship/SKILL.md", DEPLOY),
    ]);
    scratch.link(".agents/skills/a", "../../../outside/a");
    scratch.link(".agents/skills/ship/agents", "../../../../outside");
    scratch.link("report.json", "../outside/report.json");
    let before = scratch.snapshot();
    for arguments in [
        "--fix --unsafe-fixes",
        "budget --show",
        "--format sarif",
        "--output json=report.json",
        "--user --fix --unsafe-fixes --json --select unguarded-side-effect,lost-description-text",
    ] {
        assert!(arguments.contains("--user") || !scratch.run(arguments).out.contains("SECRET"));
        scratch.run(arguments);
        assert!(before == scratch.snapshot(), "{arguments}");
    }
    assert!(
        scratch
            .run("")
            .out
            .contains("links lead outside the repository from .agents/skills/a")
    );
}

#[test]
fn a_look_alike_of_yamls_punctuation_is_named_and_mended() {
    let clean = "---\nname: a\ndescription: 说明：代码\u{a0}表\nmetadata:\n  owner: shop\n---\n";
    for (meant, typed, cause) in [
        (
            "description: ",
            "description:\u{a0}",
            "a no-break or wide space follows the colon",
        ),
        (
            "description: ",
            "description：",
            "a full-width colon follows the key",
        ),
        (
            "name: a\ndescription: ",
            "name：a\ndescription:\u{3000}",
            "a full-width colon follows the key",
        ),
    ] {
        let scratch = Scratch::with([(".agents/skills/a/SKILL.md", clean.replace(meant, typed))]);
        let out = scratch.run("").out;
        assert!(out.contains(cause) && out.contains("1 error in"), "{out}");
        scratch.run("--fix");
        assert_eq!(scratch.read(".agents/skills/a/SKILL.md"), clean);
    }
}
