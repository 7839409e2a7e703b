//! Flags, exit statuses, and errors that say where and what to do.

use crate::scratch::{DEPLOY, LOSES_TEXT, Run, Scratch, at, skill};

#[test]
fn the_exit_status_follows_fail_on() {
    let (errors, warnings) = (
        Scratch::with([(at("a"), LOSES_TEXT)]),
        Scratch::with([(at("a"), "# Title\n")]),
    );
    assert_eq!(
        ["", "--fail-on warning", "--fail-on never"]
            .map(|flags| (errors.run(flags).status, warnings.run(flags).status)),
        [(1, 0), (1, 1), (0, 0)]
    );
}

#[test]
fn a_bad_config_names_the_place_and_the_remedy() {
    for (config, message) in [
        (
            "\nexclud = []",
            "skillfit.toml:2:1: unknown key `exclud`; did you mean `exclude`?",
        ),
        (
            "hosts = ['claude']",
            "skillfit.toml:1:10: unknown host `claude`; did you mean `claude-code`?",
        ),
        (
            "[rules]\nbody-to-long = 'off'",
            "skillfit.toml:2:1: unknown rule `body-to-long`; did you mean `body-too-long`?",
        ),
        (
            "rules.body-too-long = 'warn'",
            "unknown value `warn`; did you mean `warning`?",
        ),
        (
            "rules.body-too-long = { max-line = 3 }",
            "unknown key `max-line`; did you mean `max-lines`?",
        ),
        (
            "rules.body-too-long = { reserve = 3 }",
            "`body-too-long` has no option `reserve`; it takes severity, max-lines",
        ),
        (
            "rules.listing-over-budget.fraction = 2",
            "`fraction` must be above 0 and at most 1",
        ),
        ("exclude = ['a[']", "skillfit.toml:1:12: bad glob"),
        (
            "[[custom]]\nid = 'a'\nfield = 'b'\nmessage = 'c'\nmatches = '('",
            "skillfit.toml:5:11: bad regular expression",
        ),
    ] {
        let run = Scratch::with([("skillfit.toml", config)]).run("");
        assert!(
            run.status == 2 && run.err.contains(message),
            "{config}: {}",
            run.err
        );
    }
}

#[test]
fn a_bad_flag_exits_with_2() {
    for (flags, message) in [
        ("--select body", "unknown rule"),
        ("--output xml=a", "unknown format"),
        ("nowhere", "cannot find nowhere"),
        ("--config none.toml", "none.toml"),
        ("explain body-to-long", "did you mean"),
    ] {
        let run = Scratch::new().run(flags);
        assert!(
            run.status == 2 && run.err.contains(message),
            "{flags}: {}",
            run.err
        );
    }
}

#[test]
fn finding_no_skill_is_said_aloud() {
    let run = Scratch::new().run("");
    assert!(run.status == 0 && run.out.contains("No skills found"));
}

#[test]
fn a_path_narrows_the_report_but_not_the_budget() {
    let scratch = Scratch::with([
        (at("a"), skill("Fine.")),
        (at("b"), skill(&"x".repeat(1600))),
        (at("c"), skill(&"y".repeat(900))),
    ]);
    assert_eq!(
        scratch.rules(".claude/skills/a --model claude-sonnet-4-6"),
        ["listing-over-budget"]
    );
}

#[test]
fn a_path_in_another_project_is_checked_there() {
    let scratch = Scratch::with([(format!("../other/{}", at("ship")), DEPLOY)]);
    assert_eq!(
        scratch.findings(&format!("../other/{}", at("ship")))[0]["path"],
        at("ship")
    );
}

#[test]
fn personal_layers_count_only_with_user() {
    let scratch = Scratch::with([
        (at("ship").as_str(), DEPLOY),
        (
            "../home/.claude/settings.json",
            r#"{"skillOverrides": {"ship": "off"}}"#,
        ),
    ]);
    assert_eq!(
        (scratch.rules("").len(), scratch.rules("--user").len()),
        (1, 0)
    );
}

#[test]
fn init_fits_the_repository_and_overwrites_nothing() {
    let scratch = Scratch::with([(".pi/skills/a/SKILL.md", LOSES_TEXT)]);
    scratch.commit();
    assert_eq!(scratch.run("init --action team/skillfit").status, 0);
    assert!(
        scratch.read("skillfit.toml").contains("hosts = [\"pi\"]")
            && scratch
                .read(".pre-commit-config.yaml")
                .contains("check --staged --base HEAD")
    );
    assert!(
        scratch
            .read(".github/workflows/skillfit.yml")
            .contains("uses: team/skillfit@v")
    );
    assert_eq!(scratch.run("--base HEAD").status, 0);
    scratch.write("skillfit.toml", "# Mine.\n");
    let before = scratch.snapshot();
    assert!(scratch.run("init").out.contains("Kept skillfit.toml") && before == scratch.snapshot());
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    for arguments in [
        "completions bash",
        "completions zsh",
        "completions fish",
        "man",
    ] {
        assert!(
            Scratch::new().run(arguments).out.contains("optimize"),
            "{arguments}"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let scratch = Scratch::with([(at("a"), LOSES_TEXT)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(scratch.skillfit("").stdout(writer));
    assert_eq!((run.status, run.err.as_str()), (1, ""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let run = Run::of(
        Scratch::new()
            .skillfit("")
            .stdout(std::fs::File::create("/dev/full").unwrap()),
    );
    assert!(run.status == 2 && run.err.contains("cannot write the output"));
}
