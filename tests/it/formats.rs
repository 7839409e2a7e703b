//! Each report against what its reader requires, with a hostile repository in mind.

use serde_json::{Value, json};

use crate::scratch::{DEPLOY, LOSES_TEXT, Scratch, at, skill};

fn many(number: usize) -> Scratch {
    Scratch::with((0..number).map(|number| {
        (
            at(&format!("skill-{number}-{}", "x".repeat(40))),
            LOSES_TEXT,
        )
    }))
}

#[test]
fn sarif_has_regions_help_and_whole_fixes() {
    let scratch = Scratch::with([
        (".agents/skills/ship é/SKILL.md", DEPLOY),
        (
            at("a").as_str(),
            "---\ndescription: 😀 code #{1} [x](1)\n---\n",
        ),
    ]);
    let run = &scratch.run("--format sarif").json()["runs"][0];
    let [guard, lost] = &run["results"].as_array().unwrap()[..] else {
        panic!("{run}")
    };
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    assert_eq!(
        lost["locations"][0]["physicalLocation"]["region"],
        json!({"startLine": 2, "startColumn": 21, "endLine": 2, "endColumn": 32})
    );
    assert!(
        lost["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"#{{1}} \[x\](1)")
    );
    assert!(
        run["tool"]["driver"]["rules"][lost["ruleIndex"].as_u64().unwrap() as usize]["help"]["markdown"]
            .as_str()
            .unwrap()
            .starts_with("# lost-description-text")
    );
    let change = &guard["fixes"][0]["artifactChanges"][0];
    assert_eq!(
        change["artifactLocation"]["uri"],
        ".agents/skills/ship%20%C3%A9/agents/openai.yaml"
    );
    assert_eq!(
        change["replacements"][0]["deletedRegion"],
        json!({"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1})
    );
}

#[test]
fn annotations_stop_at_githubs_limit_and_count_the_rest() {
    let out = many(12).run("--format github").out;
    assert_eq!(
        out.lines()
            .filter(|line| line.starts_with("::error file=.claude/skills/skill-"))
            .count(),
        10
    );
    assert!(out.contains("2 more are left out"));
}

#[test]
fn gitlab_fingerprints_are_unique_and_survive_a_move_down() {
    let scratch = Scratch::with([(at("a"), skill("Fine.") + "See [a](a.md) and [b](b.md).\n")]);
    let fingerprints = || {
        scratch
            .run("--format gitlab")
            .json()
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["fingerprint"].clone())
            .collect::<Vec<Value>>()
    };
    let before = fingerprints();
    scratch.write(
        at("a"),
        skill("Fine.") + "\n\nSee [a](a.md) and [b](b.md).\n",
    );
    assert!(before.len() == 2 && before[0] != before[1] && before == fingerprints());
}

#[test]
fn markdown_fits_a_comment_at_any_size() {
    let out = many(900).run("--format markdown").out;
    assert!(
        out.len() < 65_000
            && out.contains("more findings")
            && out.contains("The patch is too long"),
        "{}",
        out.len()
    );
}

#[test]
fn one_run_writes_several_reports() {
    let scratch = many(1);
    assert_eq!(
        scratch
            .run("--output json=out/a.json --output patch=a.patch --format github")
            .status,
        1
    );
    assert_eq!(scratch.read("out/a.json"), scratch.run("--json").out);
    assert_eq!(scratch.read("a.patch"), scratch.run("--diff").out);
}

#[cfg(unix)]
#[test]
fn hostile_text_stays_text() {
    let name = "\n::error::x \u{1b}[31m ##[group]` <img src=x> @team [a](b)";
    let description = "\"\\e[2J\\n::error::y ##[error]z <img src=x> \u{202e} ``` @team\"";
    let scratch = Scratch::with([
        (
            format!(".pi/skills/{name}/SKILL.md"),
            DEPLOY.replace("name: ship\n", ""),
        ),
        (
            ".pi/skills/b/SKILL.md".into(),
            skill(&format!("{description}\nwhen-to-use: ##[x]")),
        ),
    ]);
    for arguments in [
        "",
        "--json",
        "--format sarif",
        "--format github",
        "--format markdown",
        "--format gitlab",
        "budget",
        "budget --show",
        "budget --json",
    ] {
        let out = scratch.run(arguments).out;
        assert!(
            out.contains("error::x") || out.contains("error: :x"),
            "{arguments}: {out}"
        );
        assert!(
            !out.contains(['\u{1b}', '\u{202e}']) && !out.contains("##["),
            "{arguments}: {out}"
        );
        assert!(
            !out.lines()
                .any(|line| line.trim_start().starts_with("::error::")),
            "{arguments}: {out}"
        );
    }
    let markdown = scratch.run("--format markdown").out;
    let comes_alive = |event: pulldown_cmark::Event| match event {
        pulldown_cmark::Event::Html(html) | pulldown_cmark::Event::InlineHtml(html) => {
            html.contains("img")
        }
        event => matches!(
            event,
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { .. })
        ),
    };
    assert!(
        !pulldown_cmark::Parser::new(&markdown).any(comes_alive),
        "{markdown}"
    );
}

#[test]
fn budget_says_who_is_dropped_and_what_a_waiting_skill_will_cost() {
    let scratch = Scratch::with([
        (at("a"), skill(&"x".repeat(1000))),
        (at("b"), skill(&"y".repeat(1000))),
        (at("c"), skill("Later.\npaths: src/**")),
    ]);
    let out = scratch
        .run("budget --model default --model claude-sonnet-4-6")
        .out;
    assert!(
        out.contains("needs 8,460 of 8,000 characters: 460 over")
            && out.contains("Dropped to a bare name: b."),
        "{out}"
    );
    assert!(
        out.contains("hidden until its `paths` match, then 12") && out.contains("Skill by host"),
        "{out}"
    );
    assert!(
        scratch
            .run("budget --show --model claude-sonnet-4-6")
            .out
            .contains("x\n- b\n")
    );
}

#[test]
fn sarif_keeps_every_result_but_not_more_fixes_than_github_takes() {
    let section = |number| {
        format!(
            "## Part {number}\n\n{}",
            format!("{}\n", "word ".repeat(200)).repeat(100)
        )
    };
    let text = skill("Fine.") + &(0..20).map(section).collect::<String>();
    let scratch = Scratch::with((0..6).map(|number| (at(&format!("long-{number}")), &text)));
    let sarif = scratch.run("--select body-too-long --format sarif").json();
    let has_fix: Vec<_> = sarif["runs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["fixes"].is_array())
        .collect();
    assert_eq!(has_fix, [true, true, true, true, false, false]);
}

#[test]
fn no_report_shows_a_part_of_a_credential() {
    const SECRET: &str = "Qm7Zt2Kv9Rw4Lp6Hd3Ny8Bc5GjQm7Zt2Kv9R";
    let scratch = Scratch::with([(at("first"), skill("Explain tides. Use for tides."))]);
    let base = scratch.commit();
    // Other rules quote these lines, and cut their quotes at many places within the token.
    for padding in (0..100).step_by(9) {
        let before = "o".repeat(padding);
        scratch.write(
            at(&format!("cut-{padding}")),
            format!(
                "---\ndescription: Log in {before} ghp_{SECRET} #1 {before} ghp_{SECRET}\n---\n"
            ),
        );
        scratch.write(
            at(&format!("ship-{padding}")),
            format!("{DEPLOY}\n[{before} ghp_{SECRET}](gone.md)\nRun `{before}=ghp_{SECRET} npm publish`.\n"),
        );
    }
    let formats = ["human", "json", "sarif", "github", "gitlab", "markdown"];
    let checks = formats.map(|format| format!("check --notes --base {base} --format {format}"));
    let others = [
        "check --diff --unsafe-fixes",
        "accept --diff",
        "budget",
        "budget --json",
        "budget --show",
    ];
    for command in checks.iter().map(String::as_str).chain(others) {
        let run = scratch.run(command);
        assert_ne!(run.status, 2, "{command}: {}", run.err);
        for part in SECRET.as_bytes().windows(5) {
            let part = str::from_utf8(part).unwrap();
            assert!(
                !run.out.contains(part) && !run.err.contains(part),
                "{command}: {}",
                run.out
            );
        }
    }
    assert!(scratch.rules("").contains(&"leaked-secret".to_owned()));
}
