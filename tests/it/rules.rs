//! Each rule against its page, and against the edges that a page has no room for.

use rayon::prelude::*;
use serde_json::json;

use crate::scratch::{DEPLOY, LOSES_TEXT, Run, Scratch, at, skill};

const NONE: [&str; 0] = [];

/// The files under one heading of a page: each a path in a code span, then a code block.
fn example(page: &str, heading: &str) -> Scratch {
    let mut lines = page
        .split_once(heading)
        .unwrap()
        .1
        .split("\n## Passes")
        .next()
        .unwrap()
        .lines();
    let scratch = Scratch::new();
    while let Some(path) = lines.find(|line| !line.is_empty()) {
        let fence = lines.nth(1).unwrap().trim_end_matches(char::is_alphabetic);
        let repeated = |line: &str| {
            line.strip_suffix(']')
                .and_then(|line| line.split_once(" [×"))
                .map_or(format!("{line}\n"), |(line, times)| {
                    format!("{line}\n").repeat(times.parse().unwrap())
                })
        };
        scratch.write(
            path.trim_matches('`'),
            lines
                .by_ref()
                .take_while(|line| *line != fence)
                .map(repeated)
                .collect::<String>(),
        );
    }
    scratch
}

struct Rule {
    id: String,
    page: String,
}

fn all_rules() -> Vec<Rule> {
    let scratch = Scratch::new();
    let mut rules = Vec::new();
    for row in scratch.run("explain").out.lines().skip(1) {
        let id = row.split_whitespace().next().unwrap().to_owned();
        rules.push(Rule {
            page: scratch.run(&format!("explain {id}")).out,
            id,
        });
    }
    assert!(rules.len() > 20);
    rules
}

#[test]
fn every_page_is_true() {
    all_rules()
        .par_iter()
        .filter(|rule| cfg!(unix) || rule.id != "script-not-executable")
        .for_each(|rule| {
            assert_eq!(
                example(&rule.page, "## Passes\n").rules(""),
                NONE,
                "{} is noisy",
                rule.id
            );
            let failing = example(&rule.page, "## Fails\n");
            let findings = failing.findings("");
            assert!(
                !findings.is_empty() && findings.iter().all(|finding| finding["rule"] == rule.id),
                "{} missed, or is not alone: {findings:?}",
                rule.id
            );
            let claims = rule.page.lines().nth(6).unwrap();
            assert!(
                claims.contains(findings[0]["severity"].as_str().unwrap())
                    || claims.starts_with("| off"),
                "{}: {claims}",
                rule.id
            );
            assert_eq!(
                findings[0]["fix"].is_null(),
                claims.ends_with("| none |"),
                "{}: {claims}",
                rule.id
            );
            if !findings[0]["fix"].is_null() {
                assert_eq!(
                    failing.rules("--fix --unsafe-fixes"),
                    NONE,
                    "{} is not fixed",
                    rule.id
                );
                assert_eq!(failing.rules(""), NONE, "{} is not fixed on disk", rule.id);
            }
        });
}

#[test]
fn limits_are_inclusive() {
    let with = |length, lines| {
        Scratch::with([(
            at("a"),
            format!(
                "---\ndescription: {}\n---\n{}",
                "x".repeat(length),
                "Line.\n".repeat(lines)
            ),
        )])
        .rules("")
    };
    assert_eq!(with(1536, 500), NONE);
    assert_eq!(with(1537, 500), ["description-too-long"]);
    assert_eq!(with(1536, 501), ["body-too-long"]);
}

#[test]
fn the_lost_text_is_marked_where_the_host_cuts() {
    let finding =
        &Scratch::with([(at("a"), skill(&format!("{}<lost", "x".repeat(1533))))]).findings("")[0];
    assert_eq!(
        (&finding["column"], &finding["end_column"]),
        (&json!(14 + 1533), &json!(14 + 1538))
    );
}

#[test]
fn one_cause_is_one_finding_with_all_its_hosts_and_copies() {
    let scratch = Scratch::with(
        [".claude", ".agents", ".github"]
            .map(|host| (format!("{host}/skills/ship/SKILL.md"), DEPLOY)),
    );
    let findings = scratch.findings("--host claude-code,codex,copilot");
    assert_eq!(findings.len(), 1);
    assert_eq!(
        findings[0]["hosts"],
        json!(["claude-code", "codex", "copilot"])
    );
    assert_eq!(findings[0]["copies"].as_array().unwrap().len(), 2);
    assert_eq!(
        scratch.rules("--host claude-code,codex,copilot --fix"),
        NONE
    );
    assert_eq!(
        scratch.read(".agents/skills/ship/agents/openai.yaml"),
        "policy:\n  allow_implicit_invocation: false\n"
    );
}

#[test]
fn hosts_are_detected_by_their_own_markers() {
    let hosts = |paths: &[&str]| {
        Scratch::with(paths.iter().map(|path| (path, "")))
            .run("--json")
            .json()["hosts"]
            .clone()
    };
    assert_eq!(hosts(&["skills/a/SKILL.md"]), json!(["claude-code"]));
    assert_eq!(hosts(&[".agents/skills/a/SKILL.md"]), json!(["codex"]));
    assert_eq!(
        hosts(&[".agents/skills/a/SKILL.md", ".pi/settings.json"]),
        json!(["pi"])
    );
    assert_eq!(
        hosts(&[".agents/skills/a/SKILL.md", ".claude/settings.json"]),
        json!(["claude-code", "codex"])
    );
    assert_eq!(
        hosts(&[
            "opencode.json",
            ".github/copilot-instructions.md",
            ".cursor/rules/a.md"
        ]),
        json!(["copilot", "cursor", "opencode"])
    );
}

#[test]
fn a_host_without_a_guard_gets_advice_and_no_fix() {
    let finding = &Scratch::with([(at("ship"), DEPLOY)]).findings("--host opencode-v1")[0];
    assert!(
        finding["help"]
            .as_str()
            .unwrap()
            .contains(r#"{"ship": "deny"}"#)
            && finding["fix"].is_null()
    );
}

#[test]
fn a_skill_that_is_called_is_not_guarded() {
    let finding = &Scratch::with([
        (at("ship"), DEPLOY),
        (
            "CLAUDE.md".into(),
            "When the tests pass, use the `ship` skill.\n",
        ),
    ])
    .findings("")[0];
    assert!(
        finding["severity"] == "warning"
            && finding["fix"].is_null()
            && finding["message"].as_str().unwrap().contains("CLAUDE.md")
    );
}

#[test]
fn nested_folders_and_plugins_have_listings_of_their_own_and_a_collection_has_no_budget() {
    let crowd = |root: &str| {
        (0..25)
            .map(|number| {
                (
                    format!("{root}/s{number}/SKILL.md"),
                    skill(&format!("{number}x").repeat(500)),
                )
            })
            .collect::<Vec<_>>()
    };
    let manifest = vec![(
        "kit/.claude-plugin/plugin.json".to_owned(),
        r#"{"name": "kit"}"#.to_owned(),
    )];
    let scratch = Scratch::with(
        [
            crowd("app/.claude/skills"),
            crowd("kit/skills"),
            crowd("library"),
            crowd("tests/fixtures"),
            crowd("node_modules/x"),
            manifest,
        ]
        .concat(),
    );
    let targets: Vec<_> = scratch.run("budget --json").json()["listings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|listing| listing["target"].clone())
        .collect();
    assert_eq!(targets, [".", "app", "plugin:kit", "collection"]);
    assert_eq!(scratch.run("--json").json()["summary"]["skills"], 75);
    let fixes: Vec<_> = scratch
        .findings("--select listing-over-budget")
        .iter()
        .map(|finding| finding["fix"]["title"].clone())
        .collect();
    assert_eq!(
        fixes,
        [
            json!("set skillListingBudgetFraction to 0.014 in app/.claude/settings.json"),
            json!("move details from 25 descriptions into the body")
        ]
    );
}

#[test]
fn generated_skills_are_never_edited() {
    let scratch = Scratch::with([
        (at("a"), LOSES_TEXT.to_owned()),
        (".rulesync/skills/a/SKILL.md".into(), LOSES_TEXT.into()),
        (
            at("b"),
            format!("{LOSES_TEXT}<!-- Generated by make. -->\n"),
        ),
    ]);
    let places: Vec<_> = scratch
        .findings("")
        .iter()
        .map(|finding| finding["path"].clone())
        .collect();
    assert_eq!(places, [at("b").as_str(), ".rulesync/skills/a/SKILL.md"]);
    scratch.run("--fix --unsafe-fixes");
    assert!(scratch.read(at("a")) == LOSES_TEXT && scratch.read(at("b")).starts_with(LOSES_TEXT));
    assert_ne!(scratch.read(".rulesync/skills/a/SKILL.md"), LOSES_TEXT);
}

#[test]
fn the_config_sets_severities_options_and_rules_of_its_own() {
    let config = "exclude = ['**/c']\n[rules]\nlost-description-text = 'note'\n[[overrides]]\npaths = \
         ['.claude/skills/b/**']\nrules = { lost-description-text = 'off', owner = 'off' }\n\
         [[custom]]\nid = 'owner'\nfield = 'metadata.owner'\nmatches = '^@'\nmessage = 'Name \
         the team'\n";
    let owned = "---\ndescription: Fine.\nmetadata:\n  owner: '@tools'\n---\n";
    let scratch = Scratch::with([
        (at("a"), LOSES_TEXT),
        (at("b"), LOSES_TEXT),
        (at("c"), LOSES_TEXT),
        (at("d"), owned),
        ("skillfit.toml".into(), config),
    ]);
    let found: Vec<_> = scratch
        .findings("")
        .iter()
        .map(|finding| json!([finding["path"], finding["rule"], finding["severity"]]))
        .collect();
    assert_eq!(
        found,
        [
            json!([at("a"), "owner", "error"]),
            json!([at("a"), "lost-description-text", "note"])
        ]
    );
    assert_eq!(scratch.rules("--select owner"), ["owner"]);
    assert_eq!(scratch.rules("--ignore owner"), ["lost-description-text"]);
}

#[test]
fn a_fraction_or_a_reserve_lowers_the_limit() {
    for (options, expected) in [
        ("fraction = 0.002", 1),
        ("fraction = 0.003", 0),
        ("reserve = 24000", 1),
        ("reserve = 23000", 0),
    ] {
        let scratch = Scratch::with([
            (at("a"), skill("Fine.")),
            (
                "skillfit.toml".into(),
                format!("rules.listing-over-budget = {{ {options} }}"),
            ),
        ]);
        assert_eq!(scratch.rules("").len(), expected, "{options}");
    }
}

#[test]
fn a_suppression_counts_only_as_a_comment() {
    let with = |text: String| Scratch::with([(at("ship"), text)]).rules("");
    assert_eq!(
        with(format!(
            "{DEPLOY}<!-- skillfit: ignore[unguarded-side-effect] a sandbox -->\n"
        )),
        NONE
    );
    assert_eq!(
        with(DEPLOY.replace(
            "production.",
            "production. # skillfit: ignore[unguarded-side-effect]"
        )),
        NONE
    );
    assert_eq!(
        with(format!(
            "{DEPLOY}Write `<!-- skillfit: ignore[unguarded-side-effect] -->`.\n"
        )),
        ["unguarded-side-effect"]
    );
}

#[test]
fn a_trigger_fails_when_its_words_are_cut() {
    let config = "[[triggers]]\nprompt = 'Check the migration'\nskill = 'a'\n";
    let with = |description: String| {
        Scratch::with([
            (at("a"), skill(&description)),
            ("skillfit.toml".into(), config.into()),
        ])
        .rules("--select trigger-not-listed")
    };
    assert_eq!(
        with(format!("{} Migrate tables.", "word ".repeat(320))),
        ["trigger-not-listed"]
    );
    assert_eq!(
        with(format!("Migrate tables. {}", "word ".repeat(320))),
        NONE
    );
}

#[test]
fn what_git_ignores_is_left_out_unless_it_is_tracked() {
    let scratch = Scratch::with([
        (at("a"), LOSES_TEXT),
        (at("b"), LOSES_TEXT),
        (".gitignore".into(), ".claude/\n"),
    ]);
    scratch.git("init -q");
    scratch.git(&format!("add -f {}", at("a")));
    let report = scratch.run("--json").json();
    assert_eq!(report["summary"]["errors"], 1);
    assert!(
        report["notices"][0]
            .as_str()
            .unwrap()
            .contains("git ignores .claude/skills/b")
    );
    assert_eq!(scratch.rules("--user").len(), 2);
}

#[test]
fn files_as_people_save_them_give_the_same_findings_or_name_the_cause() {
    for text in [
        DEPLOY.replace('\n', "\r\n"),
        format!("\u{feff}{DEPLOY}"),
        DEPLOY.trim_end().to_owned(),
        DEPLOY.replace('\n', " \n"),
    ] {
        assert_eq!(
            Scratch::with([(at("ship"), &text)]).rules(""),
            ["unguarded-side-effect"],
            "{text:?}"
        );
    }
    let utf16: Vec<_> = format!("\u{feff}{DEPLOY}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (bytes, cause) in [
        (utf16, "UTF-16"),
        (DEPLOY.replace('\n', "\r").into_bytes(), "carriage return"),
        (b"---\ndescription: Caf\xe9 menus.\n---\n".to_vec(), "UTF-8"),
    ] {
        assert!(
            Scratch::with([(at("ship"), bytes)])
                .run("")
                .out
                .contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_caller_may_be_an_import_a_rule_or_a_subagent_but_not_a_permission() {
    let call = "Use the `ship` skill at the end.\n";
    let severity = |files: &[(&str, &str)]| {
        Scratch::with(files.iter().copied().chain([(at("ship").as_str(), DEPLOY)])).findings("")[0]
            ["severity"]
            .clone()
    };
    assert_eq!(
        severity(&[("CLAUDE.md", "@docs/a.md\n"), ("docs/a.md", call)]),
        "warning"
    );
    assert_eq!(severity(&[(".claude/rules/a.md", call)]), "warning");
    assert_eq!(
        severity(&[(".claude/agents/a.md", "---\nskills: [ship]\n---\n")]),
        "warning"
    );
    assert_eq!(
        severity(&[("CLAUDE.md", "Allow `\"Skill(ship)\"` in your settings.\n")]),
        "error"
    );
}

#[test]
fn copies_share_a_decision_and_a_suppression_and_stay_copies() {
    for line in [
        "disable-model-invocation: false",
        "# skillfit: ignore[unguarded-side-effect]",
    ] {
        let decided = DEPLOY.replace("name: ship", line);
        assert_eq!(
            Scratch::with([
                (".claude/skills/ship/SKILL.md", &*decided),
                (".pi/skills/ship/SKILL.md", DEPLOY)
            ])
            .rules(""),
            NONE,
            "{line}"
        );
    }
    let scratch = Scratch::with([
        (".claude/skills/a/SKILL.md", LOSES_TEXT),
        (".codex/skills/a/SKILL.md", LOSES_TEXT),
    ]);
    scratch.run("--fix");
    assert_eq!(
        scratch.read(".claude/skills/a/SKILL.md"),
        scratch.read(".codex/skills/a/SKILL.md")
    );
}

#[test]
fn a_comment_marks_a_skill_as_generated_only_if_it_speaks_of_the_file() {
    let has_fix = |comment: &str| {
        Scratch::with([(at("a"), format!("{LOSES_TEXT}<!-- {comment} -->\n"))]).findings("")[0]["fix"].is_object()
    };
    assert_eq!(
        [
            "Code generated by make. DO NOT EDIT.",
            "Reviews code generated by the ORM",
            "Do not edit the manifests"
        ]
        .map(has_fix),
        [false, true, true]
    );
}

#[test]
fn near_misses_of_keys_and_values() {
    for line in [
        "disable-model-invoke: true",
        "metadata:\n  disable_model_invocation: true",
        "context: frok",
        "user-invokable: false",
        "disable-model-invocation: ture",
    ] {
        assert_eq!(
            Scratch::with([(at("a"), skill(&format!("Fine.\n{line}")))]).rules(""),
            ["misspelled-key"],
            "{line}"
        );
    }
}

#[test]
fn a_narrower_run_leaves_suppressions_alone() {
    let text =
        skill("Fine.\ndisable-model-invocation: true\n# skillfit: ignore[ineffective-setting]");
    assert_eq!(
        Scratch::with([(".agents/skills/a/SKILL.md", text)]).rules("--host pi"),
        NONE
    );
}

#[test]
fn a_rule_that_is_off_supersedes_nothing() {
    let guarded = DEPLOY.replace("name: ship", "name: ship\ndisable-model-invocation: true");
    let scratch = Scratch::with([(".agents/skills/ship/SKILL.md", guarded)]);
    assert_eq!(scratch.rules("--host codex"), ["unguarded-side-effect"]);
    let off_there = "[[overrides]]\npaths = ['.agents']\nrules.unguarded-side-effect = 'off'\n";
    scratch.write("skillfit.toml", off_there);
    assert_eq!(scratch.rules("--host codex"), ["ineffective-setting"]);
}

#[test]
fn a_comment_in_toml_or_yaml_suppresses_the_findings_in_that_file() {
    let cases = [
        (".codex/config.toml", "skills = [\n", "invalid-settings"),
        (
            ".agents/skills/a/agents/openai.yaml",
            "policy: [\n",
            "invalid-settings",
        ),
        (
            "skillfit.toml",
            "[[triggers]]\nprompt = 'Bake.'\nskill = 'gone'\n",
            "trigger-not-listed",
        ),
    ];
    for (path, text, rule) in cases {
        let scratch = Scratch::with([(".agents/skills/a/SKILL.md", skill("Explain tables."))]);
        scratch.write(path, text);
        assert_eq!(scratch.rules("--host codex"), [rule], "{path}");
        scratch.write(path, format!("# skillfit: ignore[{rule}] known\n{text}"));
        assert_eq!(scratch.rules("--host codex"), NONE, "{path}");
    }
}

#[test]
fn no_report_has_the_name_of_the_checkouts_folder() {
    let layouts = [
        vec![
            (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
            ("skills/ship/SKILL.md", DEPLOY),
        ],
        vec![("SKILL.md", DEPLOY)],
    ];
    for files in layouts {
        let scratch = Scratch::new();
        let reports = ["one", "another"].map(|checkout| {
            for (path, text) in &files {
                scratch.write(format!("{checkout}/{path}"), text);
            }
            let folder = scratch.make_room(checkout);
            [
                "budget --json",
                "check --format sarif",
                "check --format markdown",
            ]
            .map(|command| Run::of(scratch.skillfit(command).current_dir(&folder)).out)
        });
        assert!(reports[0].iter().all(|report| report.contains("ship")));
        assert_eq!(reports[0], reports[1]);
    }
}

#[test]
fn a_personal_folder_is_checked_for_the_host_that_owns_it() {
    let scratch = Scratch::new();
    let folder = "../home/.claude/skills";
    scratch.write(format!("{folder}/a/SKILL.md"), skill("Explain tables."));
    scratch.write(format!("{folder}/a/agents/openai.yaml"), "interface: {}\n");
    let mut budget = scratch.skillfit("budget --user --json");
    let budget = Run::of(budget.current_dir(scratch.make_room(folder))).json();
    assert_eq!(budget["listings"][0]["host"], "claude-code");
}

#[test]
fn custom_rules_forbid_keys_and_look_into_bodies() {
    let config = r#"custom = [
        { id = "no-model", field = "model", forbid = true, message = "m" },
        { id = "no-draft", field = "metadata.state", matches = "^draft$", forbid = true, message = "m" },
        { id = "has-steps", body = "^## Steps$", message = "m" },
        { id = "no-todo", body = "TODO", forbid = true, message = "m" },
    ]"#;
    let head = "---\ndescription: Explain TODO lists. Use when the user asks about them.\n";
    let good = format!("{head}metadata: {{ state: drafted }}\n---\n\n## Steps\n\nAnswer.\n");
    let bad = format!("{head}model:\nmetadata: {{ state: draft }}\n---\n\n### Steps\n\nTODO\n");
    for line_end in ["\n", "\r\n"] {
        let scratch = Scratch::with([("skillfit.toml", config)]);
        scratch.write(at("lists"), good.replace('\n', line_end));
        assert_eq!(scratch.rules(""), [""; 0]);
        scratch.write(at("lists"), bad.replace('\n', line_end));
        assert_eq!(
            scratch.rules(""),
            ["has-steps", "no-model", "no-draft", "no-todo"]
        );
    }
    let both = r#"custom = [{ id = "a", field = "model", body = "x", message = "m" }]"#;
    let run = Scratch::with([("skillfit.toml", both)]).run("");
    assert_eq!(run.status, 2);
    assert!(run.err.contains("either `field`"), "{}", run.err);
}

#[test]
fn a_link_that_git_wrote_as_text_is_reported_and_left_as_it_is() {
    let links = [
        (".claude/skills", "../.agents/skills"),
        (".claude/skills/tides", "../../.agents/skills/tides"),
    ];
    for (link, target) in links {
        let tides = "---\nname: tides\ndescription: Explain tides. Use for tides.\n---\n";
        let scratch = Scratch::with([(".agents/skills/tides/SKILL.md", tides), (link, target)]);
        assert_eq!(scratch.rules("--fix --unsafe-fixes"), ["skill-not-loaded"]);
        assert_eq!(scratch.read(link), target);
        scratch.write(link, "See docs/skills.md");
        assert_eq!(scratch.findings("")[0]["severity"], "note");
    }
}

#[test]
#[cfg(unix)]
fn a_skill_inside_another_loads_through_a_link() {
    let scratch = Scratch::with([
        (at("kit"), skill("Pack a kit. Use before a trip.")),
        (at("kit/tides"), skill("Explain tides. Use for tides.")),
    ]);
    assert_eq!(scratch.rules(""), ["skill-not-loaded"]);
    scratch.link(".claude/skills/tides", "kit/tides");
    assert_eq!(scratch.rules(""), [""; 0]);
}
