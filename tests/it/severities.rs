//! How much a finding weighs, and how much of the report it takes.

use crate::scratch::{DEPLOY, Scratch, at};

const MANIFEST: (&str, &str) = ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
const PUBLISHED: &str = "kit/skills/ship/SKILL.md";
const OWN: &str = ".claude/skills/ship/SKILL.md";
const PUSH: &str = "---\ndescription: Commit and push the changes.\n---\n\n\
    1. Run `git commit`.\n2. Run `git push`.\n";
const APPROVAL: &str =
    "\nAsk the user to confirm, and wait for their approval before you run it.\n";

fn severity(files: &[(&str, &str)], rule: &str) -> String {
    let findings = Scratch::with(files.iter().copied()).findings(&format!("--select {rule}"));
    assert_eq!(findings.len(), 1, "{files:?}");
    findings[0]["severity"].as_str().unwrap().to_owned()
}

#[test]
fn a_side_effect_by_its_gravity_its_approval_and_its_audience() {
    let table = [
        (DEPLOY.to_owned(), "error", "warning"),
        (format!("{DEPLOY}{APPROVAL}"), "warning", "note"),
        (PUSH.to_owned(), "warning", "note"),
        (format!("{PUSH}{APPROVAL}"), "note", "note"),
    ];
    let rule = "unguarded-side-effect";
    for (text, own, published) in table {
        assert_eq!(severity(&[(OWN, &text)], rule), own, "{text}");
        let plugin = [MANIFEST, (PUBLISHED, &text)];
        assert_eq!(severity(&plugin, rule), published, "{text}");
    }
}

#[test]
fn a_side_effect_that_something_calls_is_a_warning() {
    let caller = (
        "CLAUDE.md",
        "When the tests pass, invoke the `ship` skill.\n",
    );
    let files = [(OWN, DEPLOY), caller];
    assert_eq!(severity(&files, "unguarded-side-effect"), "warning");
}

#[test]
fn harm_on_another_host_is_a_warning_only_for_a_published_skill() {
    let text = "---\ndescription: Explain a code: its cause.\n---\n";
    let rule = "nonportable-frontmatter";
    assert_eq!(severity(&[(OWN, text)], rule), "note");
    assert_eq!(severity(&[MANIFEST, (PUBLISHED, text)], rule), "warning");
}

#[test]
fn a_long_body_by_who_can_shorten_it() {
    let long = |keys: &str, lines: usize| {
        format!(
            "---\ndescription: Explain.\n{keys}---\n{}",
            "Answer.\n".repeat(lines)
        )
    };
    let command = ".claude/commands/a.md";
    for (path, text, expected) in [
        (OWN, long("", 501), "error"),
        (
            OWN,
            long("metadata:\n  generatedBy: '1.1'\n", 501),
            "warning",
        ),
        (command, long("", 999), "note"),
        (command, long("", 1000), "warning"),
    ] {
        assert_eq!(severity(&[(path, &text)], "body-too-long"), expected);
    }
}

#[test]
fn a_skill_worded_for_two_hosts_is_only_a_note() {
    let text = |description: &str, body: &str| {
        format!("---\nname: a\ndescription: {description}\n---\n{body}\n")
    };
    let shared = text("Explain a code.", "Call /b.");
    for (own, expected) in [
        (text("Explain a code.", "Call $b."), "note"),
        (text("Time a build.", "Call $b."), "warning"),
    ] {
        let files = [
            (".agents/skills/a/SKILL.md", &*shared),
            (".codex/skills/a/SKILL.md", &*own),
        ];
        assert_eq!(severity(&files, "duplicate-skill"), expected);
    }
}

#[test]
fn naming_one_more_host_removes_no_finding() {
    let scratch = Scratch::with([("skills/ship/SKILL.md", DEPLOY), (at("a").as_str(), PUSH)]);
    let paths = |hosts: &str| -> Vec<_> {
        let findings = scratch.findings(&format!("--select unguarded-side-effect --host {hosts}"));
        findings.iter().map(|one| one["path"].clone()).collect()
    };
    let alone = paths("claude-code");
    assert_eq!(alone.len(), 2);
    for other in ["codex", "copilot", "cursor", "opencode", "pi"] {
        let together = paths(&format!("claude-code,{other}"));
        assert!(alone.iter().all(|path| together.contains(path)), "{other}");
    }
}

fn with_dead_links(skills: usize) -> Scratch {
    Scratch::with((0..skills).map(|number| {
        let text = format!("---\ndescription: Topic{number}.\n---\nRead [it](references/a.md).\n");
        (at(&format!("s{number}")), text)
    }))
}

#[test]
fn more_than_three_findings_of_a_kind_make_one_block() {
    let blocks = |report: &str| report.matches("warning[broken-reference]").count();
    assert_eq!(blocks(&with_dead_links(3).run("check").out), 3);

    let scratch = with_dead_links(4);
    let report = scratch.run("check").out;
    assert_eq!(blocks(&report), 1);
    assert!((0..4).all(|number| report.contains(&at(&format!("s{number}")))));
    assert_eq!(scratch.rules(""), ["broken-reference"; 4]);
}

#[test]
fn notes_are_counted_and_printed_only_when_asked_for() {
    let rule = "nonportable-frontmatter";
    let scratch = Scratch::with([(OWN, "---\ndescription: Explain a code: its cause.\n---\n")]);
    let report = scratch.run("check").out;
    assert!(
        report.contains("1 note") && !report.contains(rule),
        "{report}"
    );
    assert!(scratch.run("check --notes").out.contains(rule));
    assert!(scratch.run(&format!("--select {rule}")).out.contains(rule));
    assert_eq!(scratch.rules(""), [rule]);
}
