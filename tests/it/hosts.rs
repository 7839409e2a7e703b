//! Which hosts a run takes, and what is particular to some of them.

use serde_json::Value;

use crate::scratch::{Scratch, skill};

const DEPLOY: &str = "---\nname: deploy\ndescription: Deploy the app to production.\n---\nRun `kubectl apply -f prod.yaml`.\n";

/// Each as "host target".
fn listings(scratch: &Scratch, flags: &str) -> Vec<String> {
    let budget = scratch.run(&format!("budget --json {flags}")).json();
    let name =
        |listing: &Value| format!("{} {}", listing["host"], listing["target"]).replace('"', "");
    budget["listings"]
        .as_array()
        .unwrap()
        .iter()
        .map(name)
        .collect()
}

fn named(name: &str) -> String {
    skill(&format!("The {name} skill.\nname: {name}"))
}

#[test]
fn a_host_that_is_only_shipped_to_is_not_started_at_the_root() {
    let scratch = Scratch::with([
        (".claude/skills/own/SKILL.md", named("own")),
        (
            "plugins/kit/.cursor-plugin/plugin.json",
            r#"{"name": "kit"}"#.into(),
        ),
        (
            "plugins/kit/gemini-extension.json",
            r#"{"name": "kit", "version": "1"}"#.into(),
        ),
        ("plugins/kit/GEMINI.md", "For its users.".into()),
        (
            "plugins/kit/package.json",
            r#"{"name": "kit", "pi": {"skills": ["skills"]}}"#.into(),
        ),
        ("plugins/kit/skills/shipped/SKILL.md", named("shipped")),
        (
            "plugins/kit/skills/shipped/agents/openai.yaml",
            "interface: {}\n".into(),
        ),
    ]);
    let mut at_root = listings(&scratch, "");
    at_root.retain(|listing| !listing.ends_with("collection"));
    assert_eq!(
        at_root,
        [
            "claude-code .",
            "cursor plugin:kit",
            "gemini plugin:kit",
            "pi plugin:kit"
        ]
    );
    assert!(listings(&scratch, "--host cursor").contains(&"cursor .".to_owned()));
}

#[test]
fn markers_of_gemini_and_openclaw() {
    for (files, expected) in [
        (&["GEMINI.md"][..], "gemini ."),
        (&[".geminiignore"], "gemini ."),
        (&["SOUL.md", "IDENTITY.md"], "openclaw ."),
        (&[".clawhub/lock.json"], "openclaw ."),
        (&["SOUL.md", "plugin.json", "package.json"], "claude-code ."),
    ] {
        let scratch = Scratch::with(files.iter().map(|path| (*path, "{}")));
        assert_eq!(listings(&scratch, ""), [expected], "{files:?}");
    }
}

#[test]
fn the_hosts_in_the_home_folder_count_in_a_personal_run() {
    let scratch = Scratch::with([
        (".claude/skills/own/SKILL.md", named("own")),
        ("../home/.gemini/skills/mine/SKILL.md", named("mine")),
    ]);
    assert_eq!(listings(&scratch, ""), ["claude-code ."]);
    assert_eq!(listings(&scratch, "--user"), ["claude-code .", "gemini ."]);
}

#[test]
fn only_a_host_that_does_not_ask_first_needs_a_guard() {
    let scratch = Scratch::with([(".agents/skills/deploy/SKILL.md", DEPLOY)]);
    assert!(scratch.rules("--host gemini").is_empty());
    assert_eq!(scratch.rules("--host openclaw"), ["unguarded-side-effect"]);
    scratch.run("check --host gemini --host openclaw --fix --unsafe-fixes");
    assert!(
        scratch
            .read(".agents/skills/deploy/SKILL.md")
            .contains("disable-model-invocation: true")
    );
    assert!(scratch.rules("--host gemini --host openclaw").is_empty());
}

#[test]
fn a_stateless_run_counts_a_gated_skill_and_says_so() {
    let gated = skill(
        "Needs a program.\nmetadata: {\"openclaw\": {\"requires\": {\"bins\": [\"no-such-program\"]}}}",
    );
    let scratch = Scratch::with([("skills/gated/SKILL.md", gated)]);
    let state = |flags: &str| {
        let budget = scratch.run(&format!("budget --json {flags}")).json();
        let listing = &budget["listings"][0];
        let entry = listing["entries"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["name"] == "gated")
            .unwrap();
        format!(
            "{} {} {}",
            listing["host"], entry["state"], listing["exact"]
        )
        .replace('"', "")
    };
    assert_eq!(state(""), "openclaw full false");
    assert!(scratch.run("budget").out.contains("Counted as listed"));
    assert_eq!(state("--user --host openclaw"), "openclaw hidden true");
}

#[test]
fn the_budget_says_why_a_plugin_brings_nothing() {
    let scratch = Scratch::with([
        (
            ".claude-plugin/plugin.json",
            r#"{"name": "kit", "agents": "./agents/"}"#.to_owned(),
        ),
        ("skills/lost/SKILL.md", named("lost")),
    ]);
    assert!(
        scratch
            .run("budget")
            .out
            .contains("loads nothing from the plugin `kit`: `agents` must be")
    );
}

#[test]
fn a_workflow_can_be_the_heaviest_entry() {
    let meta = format!(
        "export const meta = {{name: 'sweep', description: '{}'}}",
        "word ".repeat(300)
    );
    let scratch = Scratch::with([
        (".claude/workflows/sweep.js", meta),
        (
            ".claude/settings.json",
            r#"{"skillListingBudgetFraction": 0.0025}"#.to_owned(),
        ),
    ]);
    assert_eq!(scratch.rules(""), ["listing-over-budget"]);
}

#[test]
fn a_path_that_a_build_writes_is_not_broken() {
    let scratch = Scratch::with([(
        ".claude-plugin/plugin.json",
        r#"{"name": "kit", "skills": "./dist/skills"}"#,
    )]);
    scratch.git("init -q");
    assert_eq!(scratch.rules(""), ["broken-manifest-path"]);
    scratch.write(".gitignore", "dist/\n");
    assert!(scratch.rules("").is_empty());
}

#[test]
fn one_more_fault_in_a_broken_manifest_is_new() {
    const MANIFEST: &str = ".claude-plugin/plugin.json";
    let scratch = Scratch::with([(MANIFEST, r#"{"name": "kit", "version": 1}"#)]);
    for command in ["init -q", "add .", "commit -qm base"] {
        scratch.git(command);
    }
    assert!(scratch.rules("--base HEAD").is_empty());
    scratch.write(MANIFEST, r#"{"name": "kit", "version": 1, "settings": 2}"#);
    assert_eq!(scratch.rules("--base HEAD"), ["invalid-settings"]);
}

#[test]
fn init_does_not_make_a_host_of_one_that_is_only_shipped_to() {
    let scratch = Scratch::with([
        (".codex-plugin/plugin.json", r#"{"name": "kit"}"#.to_owned()),
        (".pi/skills/own/SKILL.md", named("own")),
    ]);
    let before = listings(&scratch, "");
    scratch.run("init");
    assert_eq!(listings(&scratch, ""), before);
}
