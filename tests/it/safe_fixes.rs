//! Plain `--fix` changes no meaning, and cuts no chain of calls.

use crate::scratch::{DEPLOY, LOSES_TEXT, Scratch, at, skill};

/// The text of a skill with these further fields, after plain `--fix` for Claude Code and Copilot.
fn fixed(fields: &str) -> String {
    let scratch = Scratch::with([(at("a"), format!("---\nname: a\n{fields}\n---\nBody.\n"))]);
    scratch.run("--fix --host claude-code,copilot");
    scratch
        .read(at("a"))
        .strip_prefix("---\nname: a\n")
        .unwrap()
        .strip_suffix("\n---\nBody.\n")
        .unwrap()
        .to_owned()
}

#[test]
fn what_is_plain_is_mended_and_nothing_beside_it() {
    for (before, after) in [
        (
            "description: Use: now\nversion: 1.0\nargument-hint: file",
            "description: \"Use: now\"\nversion: 1.0\nargument-hint: file",
        ),
        (
            r#"description: "Say "hi"\nand go""#,
            r#"description: "Say \"hi\"\nand go""#,
        ),
        ("description: 'It''s Bo's'", "description: \"It's Bo's\""),
        (
            "description: Fine.\nargument-hint: [file] # to read",
            "description: Fine.\nargument-hint: \"[file]\" # to read",
        ),
        (
            "description: Fine.\nallowed-tools: # keep empty",
            "description: Fine.\n# keep empty",
        ),
        (
            "description: Fine.\ntags: [@a, b]",
            "description: Fine.\ntags: [\"@a\", \"b\"]",
        ),
        (
            "description: Use: now\na: &x 1\nb: *x",
            "description: \"Use: now\"\na: &x 1\nb: *x",
        ),
        (
            "description: Fine.\nmetadata:\n  owner: @team # who\n  notes: |\n    Usage: a: \
             b\n    - `x` item",
            "description: Fine.\nmetadata:\n  owner: \"@team\" # who\n  notes: |\n    Usage: a: \
             b\n    - `x` item",
        ),
    ] {
        assert_eq!(fixed(before), after);
    }
}

#[test]
fn what_may_be_meant_otherwise_is_left_for_a_review() {
    for fields in [
        "description: Fine.\nPaths: docs and guides",
        "description: Fine.\nModel: our own",
        "description: Fine.\ndisable-invocation-logging: true",
        "description: Fine.\ndisable-model-invocation: enabled",
        "description: Fine.\ncontext: form",
        "description: Fine.\ntags: [a, b",
        "description: Fine.\n  version: 2",
        "description: Fine.\n  disable-model-invocation: true",
        "description: Fine. #TODO shorten",
        "description: Use: now # a remark",
        "description:\n  - one\n  - two",
        r#"description: "Open C:\new\dir""#,
        "description: \"Say \"hi\"\"\npaths: src/**\nlicense: a: [b",
    ] {
        assert_eq!(fixed(fields), fields);
    }
}

#[test]
fn an_indented_guard_is_mended_as_a_guard() {
    let scratch = Scratch::with([(at("a"), skill("Fine.\n  disable-model-invocation: true"))]);
    scratch.run("--fix --unsafe-fixes");
    assert_eq!(
        scratch.read(at("a")),
        skill("Fine.\ndisable-model-invocation: true")
    );
}

#[test]
fn a_mended_name_that_would_shadow_another_skill_is_held_back() {
    let broken = "---\nname: b\ndescription: \"Say \"hi\"\"\n---\n";
    let scratch = Scratch::with([
        (".pi/skills/a/SKILL.md", broken),
        (".pi/skills/b/SKILL.md", &skill("Fine.")),
    ]);
    assert!(
        scratch
            .run("--fix")
            .out
            .contains("Held back broken-frontmatter")
    );
    assert_eq!(scratch.read(".pi/skills/a/SKILL.md"), broken);
}

#[test]
fn removing_a_suppression_removes_nothing_else() {
    let unused = "<!-- skillfit: ignore[body-too-long] a table";
    for body in [
        format!("{unused} —>\n\nAsk first.\n\n```mermaid\nA --> B\n```\n"),
        format!("{unused} -> Ask first. A --> B\n"),
        format!("- ```md\n  {unused} -->\n  ```\n"),
        format!("Write:\n\n    {unused} -->\n"),
    ] {
        let scratch = Scratch::with([(at("a"), skill("Fine.") + &body)]);
        scratch.run("--fix --unsafe-fixes");
        assert!(scratch.read(at("a")).ends_with(&body), "{body}");
    }
}

#[test]
fn a_suppression_that_a_plain_run_needs_is_never_removed() {
    let text = skill(&format!(
        "{}\n# skillfit: ignore[listing-over-budget, description-too-long]",
        "x".repeat(1500)
    ));
    let config =
        "models.claude-code = ['claude-sonnet-4-6']\nrules.description-too-long.max-chars = 100";
    let scratch = Scratch::with([
        (at("a"), &*text),
        (at("b"), &skill(&"y".repeat(99))),
        ("skillfit.toml".into(), config),
    ]);
    scratch.write(
        ".claude/settings.json",
        r#"{"skillListingBudgetFraction": 0.005}"#,
    );
    scratch.write("other.toml", "");
    assert!(scratch.rules("").is_empty());
    for flags in [
        "--model claude-opus-4-6[1m]",
        "--host pi",
        "--config other.toml",
        "--user",
        "",
    ] {
        scratch.run(&format!("--fix {flags}"));
        assert_eq!(scratch.read(at("a")), text, "{flags}");
    }
}

#[cfg(unix)]
#[test]
fn an_excluded_file_gets_no_fix_through_another() {
    let scratch = Scratch::with([
        (
            ".agents/skills/ship/SKILL.md",
            &*format!("{DEPLOY}2. Run `./scripts/x.sh now`.\n"),
        ),
        (".agents/skills/ship/scripts/x.sh", ""),
        (
            "skillfit.toml",
            "exclude = ['**/scripts', '**/ship/agents']",
        ),
    ]);
    let before = scratch.snapshot();
    let findings = scratch.findings("--fix --unsafe-fixes");
    assert!(
        findings.len() == 2
            && findings.iter().all(|finding| finding["fix"].is_null())
            && before == scratch.snapshot()
    );
}

#[cfg(unix)]
#[test]
fn only_a_script_that_can_start_is_safely_made_executable() {
    for (name, text, safety) in [
        ("a.sh", "ls", "safe"),
        ("a.py", "#!/usr/bin/env python3", "safe"),
        ("a.py", "import os", "unsafe"),
    ] {
        let scratch = Scratch::with([
            (
                at("a"),
                format!(
                    "{}\n```sh\n./scripts/{name} now\n```\n",
                    skill("List the files.")
                ),
            ),
            (format!(".claude/skills/a/scripts/{name}"), text.to_owned()),
        ]);
        assert_eq!(scratch.findings("")[0]["fix"]["safety"], safety, "{text}");
    }
}

fn guard_safety(files: &[(&str, &str)]) -> serde_json::Value {
    let named = DEPLOY.replace("name: ship", "name: go-live");
    let scratch = Scratch::with(files.iter().copied().chain([(&*at("ship"), &*named)]));
    scratch.findings("--host claude-code --select unguarded-side-effect")[0]["fix"]["safety"]
        .clone()
}

#[test]
fn a_guard_is_not_safe_if_any_file_for_an_agent_names_the_skill() {
    let (text, other) = ("Am Ende kommt ship dran.", skill("Other."));
    for path in [
        "AGENTS.md",
        "app/GEMINI.md",
        "tests/e2e/AGENTS.md",
        "tests/e2e/.claude/commands/a.md",
        ".claude/skills/worktrees/references/a.md",
        ".cursorrules",
        ".cursor/rules/a.mdc",
        ".github/instructions/a.instructions.md",
        ".github/prompts/a.prompt.md",
        ".kiro/steering/a.md",
        ".claude/commands/a.md",
        ".claude/agents/deep/er/a.md",
        ".claude/hooks/stop.sh",
        ".claude/skills/other/references/a.md",
        ".gemini/commands/a.toml",
    ] {
        assert_eq!(
            guard_safety(&[(path, text), (&at("other"), &other)]),
            "unsafe",
            "{path}"
        );
    }
    for files in [
        vec![("CLAUDE.md", "Finish with Go Live.")],
        vec![
            ("CLAUDE.md", "Follow [the routine](docs/a.md)."),
            ("docs/a.md", text),
        ],
        vec![
            (
                ".claude/settings.json",
                r#"{"hooks": {"Stop": "$CLAUDE_PROJECT_DIR/bin/stop.sh"}}"#,
            ),
            ("bin/stop.sh", text),
        ],
        vec![
            ("CLAUDE.md", "Follow what is in docs/plays/."),
            ("docs/plays/a.md", text),
        ],
        vec![
            ("CLAUDE.md", "请阅读docs/a.rst并遵循"),
            ("docs/a.rst", text),
        ],
        vec![
            ("CLAUDE.md", "Read [this](docs/a%20b.md)."),
            ("docs/a b.md", text),
        ],
        vec![
            (".claude/commands/a.md", "!`bin/next.sh`"),
            ("bin/next.sh", text),
        ],
        vec![(".github/workflows/a.yml", "run: claude -p '/ship'")],
        vec![
            ("Jenkinsfile", "sh './bin/a.sh'"),
            ("bin/a.sh", "claude -p /ship"),
        ],
        vec![
            (
                ".claude-plugin/plugin.json",
                r#"{"name": "kit", "agents": "./team/"}"#,
            ),
            ("team/a.md", text),
        ],
        vec![
            ("opencode.json", r#"{"instructions": ["docs/*.md"]}"#),
            ("docs/a.md", text),
        ],
        vec![
            ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
            ("kit/agents/a.md", text),
        ],
    ] {
        assert_eq!(guard_safety(&files), "unsafe", "{files:?}");
    }
}

#[test]
fn a_guard_stays_safe_if_only_people_or_the_skill_itself_name_it() {
    for file in [
        ("README.md", "Run /ship."),
        ("CLAUDE.md", "Shipping is done by ship-docs."),
        (".github/workflows/a.yml", "run: make ship"),
        (".claude/skills/ship/references/a.md", "How ship works."),
        (".cursor/skills/ship/SKILL.md", DEPLOY),
    ] {
        assert_eq!(guard_safety(&[file]), "safe", "{file:?}");
    }
}

#[test]
fn a_file_that_git_ignores_may_call_the_skill_too() {
    for path in ["CLAUDE.local.md", ".claude/commands/mine.md"] {
        let scratch = Scratch::with([
            (&*at("ship"), DEPLOY),
            (".gitignore", path),
            (path, "End with ship."),
        ]);
        scratch.commit();
        assert_eq!(scratch.findings("")[0]["fix"]["safety"], "unsafe", "{path}");
    }
}

#[test]
fn a_skill_in_a_submodule_is_not_ours_to_edit() {
    let scratch = Scratch::with([(at("ship"), DEPLOY)]);
    scratch.git("init -q");
    scratch.git("init -q .claude/skills/ship");
    assert!(scratch.findings("--fix --unsafe-fixes")[0]["fix"].is_null());
}

#[test]
fn mending_a_guard_is_held_to_the_same() {
    for field in [
        "disable_model_invocation: true",
        "metadata:\n  disable-model-invocation: true",
    ] {
        let scratch = Scratch::with([(at("ship"), skill(&format!("Fine.\n{field}")))]);
        assert_eq!(scratch.findings("")[0]["fix"]["safety"], "safe");
        scratch.write("CLAUDE.md", "At the end: ship.");
        let finding = &scratch.findings("")[0];
        assert!(
            finding["fix"]["safety"] == "unsafe"
                && finding["message"].as_str().unwrap().contains("CLAUDE.md:1")
        );
    }
}

#[test]
fn advice_to_the_user_is_no_call() {
    let severity = |text: &str| {
        Scratch::with([(&*at("ship"), DEPLOY), ("CLAUDE.md", text)]).findings("")[0]["severity"]
            .clone()
    };
    for advice in [
        "To release, run `/ship`.",
        "> 1. Run `/ship` now.",
        "Say \"invoke /ship next\".",
        "## Next steps\n\n1. Run `/ship`.",
    ] {
        assert_eq!(severity(advice), "error", "{advice}");
    }
    for call in [
        "1. Run `/ship`.",
        "Always run `/ship` at the end.",
        "Then invoke `ship` with the tag.",
    ] {
        assert_eq!(severity(call), "warning", "{call}");
    }
}

#[test]
fn identical_copies_stay_identical_also_where_no_host_objects_or_looks() {
    for text in [
        DEPLOY.to_owned(),
        format!("\u{feff}{}", skill("Fine.")),
        LOSES_TEXT.to_owned(),
    ] {
        let folders = [".claude", ".agents", ".cursor"].map(|host| format!("{host}/skills/ship"));
        let scratch = Scratch::with(
            folders
                .iter()
                .map(|folder| (format!("{folder}/SKILL.md"), &text)),
        );
        assert!(scratch.rules("--fix --host claude-code,codex").is_empty());
        let contents = folders.map(|folder| {
            ["SKILL.md", "agents/openai.yaml"]
                .map(|name| std::fs::read(scratch.project.join(&folder).join(name)).ok())
        });
        assert!(
            contents[0][0] != Some(text.into_bytes())
                && contents[0] == contents[1]
                && contents[1] == contents[2]
        );
    }
}

#[test]
fn what_a_lock_file_pins_is_never_edited_but_its_source_is() {
    let lock = r#"{"version": 1, "skills": {"a": {"sourceType": "github"}, "b": {"source": "./skills", "sourceType": "local"}}}"#;
    let paths = [
        "app/.agents/skills/a",
        "app/.claude/skills/b",
        "app/skills/b",
        ".claude/skills/a",
    ]
    .map(|folder| format!("{folder}/SKILL.md"));
    let scratch = Scratch::with(paths.iter().map(|path| (path, LOSES_TEXT)));
    scratch.write("app/skills-lock.json", lock);
    scratch.run("--fix --unsafe-fixes");
    assert_eq!(
        paths.map(|path| scratch.read(path) == LOSES_TEXT),
        [true, true, false, false]
    );
}
