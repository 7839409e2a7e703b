//! `budget`: plugins together, the plan, the page, and the bars on which `check` ends.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, at, skill};

/// What the built-in skills take of Claude Code's 30,000 characters.
const BUILT_IN: u64 = 6_448;

/// About 110 characters that must stay, then `details` sentences of about 60.
pub fn wordy(topic: &str, details: usize) -> String {
    let detail =
        |number| format!(" It also knows the quirks of format number {number} in some depth.");
    let details: String = (0..details).map(detail).collect();
    skill(&format!(
        "Explain the {topic} report. Use when the user asks about {topic}.{details}"
    ))
}

/// Each plugin with this many skills of about 660 characters.
pub fn marketplace(plugins: &[(&str, usize)]) -> Scratch {
    let offer =
        |(name, _): &(&str, usize)| json!({"name": name, "source": format!("./plugins/{name}")});
    let offers: Vec<_> = plugins.iter().map(offer).collect();
    let market = json!({"name": "shop", "owner": {"name": "Shop"}, "plugins": offers});
    let scratch = Scratch::with([(".claude-plugin/marketplace.json", market.to_string())]);
    for (plugin, skills) in plugins {
        for number in 0..*skills {
            let path = format!("plugins/{plugin}/skills/s{number:02}/SKILL.md");
            scratch.write(path, wordy(&format!("{plugin} {number}"), 10));
        }
    }
    scratch
}

fn crowded_marketplace() -> Scratch {
    marketplace(&[("git", 2), ("review-code", 20), ("review-docs", 24)])
}

/// Skills of 60 to 1,300 characters, which overflow on a 200K model.
fn crowded_project() -> Scratch {
    let scratch = Scratch::with([(".claude/settings.json", r#"{"model": "claude-sonnet-4-6"}"#)]);
    for (name, details) in [("ant", 0), ("bee", 4), ("cat", 6), ("dog", 20)] {
        scratch.write(at(name), wordy(name, details));
    }
    scratch
}

fn first_listing(scratch: &Scratch, flags: &str) -> Value {
    scratch.run(&format!("budget --json {flags}")).json()["listings"][0].clone()
}

fn own_names(listing: &Value) -> Vec<&str> {
    let entries = listing["entries"].as_array().unwrap().iter();
    let own = entries.filter(|entry| entry["scope"] != "builtin");
    own.map(|entry| entry["name"].as_str().unwrap()).collect()
}

fn fits(scratch: &Scratch, flags: &str) -> bool {
    first_listing(scratch, flags)["plan"].is_null()
}

fn overflows(scratch: &Scratch, flags: &str) -> usize {
    scratch
        .rules(&format!("--select listing-over-budget {flags}"))
        .len()
}

pub fn at_width(scratch: &Scratch, arguments: &str, width: usize) -> String {
    let out = Run::of(
        scratch
            .skillfit(arguments)
            .env("COLUMNS", width.to_string()),
    )
    .out;
    for line in out.lines() {
        assert!(textwrap::core::display_width(line) <= width, "{line}");
    }
    out
}

#[test]
fn plugins_are_added_to_the_working_folder() {
    let scratch = marketplace(&[("git", 1), ("review-code", 1), ("review-docs", 1)]);
    scratch.write(at("own"), skill("Say hello."));
    let names =
        |with: &str| own_names(&first_listing(&scratch, &format!("--with {with}"))).join(" ");
    assert_eq!(names("review-docs,git"), "own review-docs:s00 git:s00");
    assert_eq!(names("all"), "own git:s00 review-code:s00 review-docs:s00");
    assert_eq!(
        names("review-*,review-code"),
        "own review-code:s00 review-docs:s00"
    );
    assert_eq!(names("./plugins/git"), "own git:s00");
    assert_eq!(first_listing(&scratch, "--with git")["target"], "with:git");
}

#[test]
fn the_sum_is_that_of_enabled_plugins() {
    let scratch = crowded_marketplace();
    let supposed = first_listing(&scratch, "--with all");
    let settings = json!({
        "extraKnownMarketplaces": {"shop": {"source": {"source": "directory", "path": "."}}},
        "enabledPlugins": {"git@shop": true, "review-code@shop": true, "review-docs@shop": true},
    });
    scratch.write(".claude/settings.json", settings.to_string());
    assert_eq!(first_listing(&scratch, "")["entries"], supposed["entries"]);
    assert_eq!(
        first_listing(&scratch, "--with git")["entries"],
        supposed["entries"]
    );
}

#[test]
fn an_install_brings_what_it_depends_on() {
    let scratch = marketplace(&[("app", 1), ("base", 1), ("other", 1)]);
    scratch.write(
        "plugins/app/.claude-plugin/plugin.json",
        r#"{"name": "app", "dependencies": ["base"]}"#,
    );
    assert_eq!(
        own_names(&first_listing(&scratch, "--with app")),
        ["app:s00", "base:s00"]
    );
}

#[test]
fn a_folder_elsewhere_is_read_and_never_written() {
    let scratch = Scratch::with([
        (at("own"), skill("Say hello.")),
        (
            "../kit/.claude-plugin/plugin.json".into(),
            r#"{"name": "kit"}"#.into(),
        ),
        ("../kit/skills/saw/SKILL.md".into(), skill("Cut wood.")),
        ("../pile/a/nail/SKILL.md".into(), skill("Join wood.")),
        ("../pile/a/nail/example/SKILL.md".into(), skill("An asset.")),
        ("../private/SKILL.md".into(), skill("Not to be read.")),
    ]);
    #[cfg(unix)]
    {
        scratch.link("../kit/skills/leak", "../../private");
        scratch.link("leak", "../private");
        assert_eq!(scratch.run("budget --with leak").status, 2);
    }
    let listing = first_listing(&scratch, "--with ../kit,../pile");
    assert_eq!(own_names(&listing), ["own", "nail", "kit:saw"]);
    assert!(listing["entries"][2]["body_tokens"].as_u64() > Some(0));

    for number in 0..50 {
        scratch.write(
            format!("../kit/skills/s{number}/SKILL.md"),
            wordy("wood", 10),
        );
    }
    let before = scratch.snapshot();
    assert_eq!(overflows(&scratch, "--with ../kit --fix --unsafe-fixes"), 1);
    let is_elsewhere =
        |path: &&std::path::PathBuf| path.components().any(|part| part.as_os_str() == "kit");
    let after = scratch.snapshot();
    assert!(
        before
            .keys()
            .filter(is_elsewhere)
            .all(|path| before[path] == after[path])
    );
}

#[test]
fn a_plugin_that_is_not_there_is_an_error() {
    let scratch = crowded_marketplace();
    let run = scratch.run("budget --with review-cod");
    assert_eq!(run.status, 2);
    assert!(
        run.err.contains("did you mean `review-code`?"),
        "{}",
        run.err
    );

    scratch.write(
        "skillfit.toml",
        "[[bundles]]\nname = \"a\"\nplugins = [\"git\", \"test-*\"]\n",
    );
    let run = scratch.run("check");
    assert_eq!(run.status, 2);
    assert!(
        run.err
            .contains("skillfit.toml:3:19: there is no plugin `test-*`"),
        "{}",
        run.err
    );

    scratch.write(
        "skillfit.toml",
        "[[bundles]]\nname = \"a\"\nplugins = [\"git\"]\n",
    );
    assert_eq!(scratch.run("check --host copilot").status, 0);
}

#[test]
fn a_bundle_is_held_to_the_budget_as_its_installers_get_it() {
    let scratch = crowded_marketplace();
    scratch.write(
        ".claude/settings.json",
        r#"{"skillListingBudgetFraction": 0.5}"#,
    );
    assert_eq!(overflows(&scratch, ""), 0);
    scratch.write(
        "skillfit.toml",
        "[[bundles]]\nname = \"starter\"\nplugins = [\"review-*\"]\n",
    );
    assert_eq!(overflows(&scratch, ""), 1);
    assert!(scratch.run("check").out.contains("(bundle:starter)"));

    scratch.commit();
    assert_eq!(overflows(&scratch, "--base HEAD"), 0);
    scratch.write("plugins/review-code/skills/new/SKILL.md", wordy("new", 10));
    assert_eq!(overflows(&scratch, "--base HEAD"), 1);

    assert_eq!(overflows(&scratch, "--fix"), 1);
    assert_eq!(overflows(&scratch, "--fix --unsafe-fixes"), 0);
    let shortened = scratch.read("plugins/review-docs/skills/s23/SKILL.md");
    let (frontmatter, body) = shortened.split_once("\n---\n").unwrap();
    assert!(frontmatter.contains("Use when") && body.contains("format number 9"));
    assert_eq!(
        scratch.read("plugins/git/skills/s00/SKILL.md"),
        wordy("git 0", 10)
    );
}

#[test]
fn max_chars_is_the_greatest_length_that_fits() {
    for flags in [
        "--host claude-code",
        "--host codex",
        "--host copilot",
        "--host openclaw",
    ] {
        let scratch = Scratch::with([(
            "../home/.codex/config.toml",
            "features.omit_skill_descriptions = false",
        )]);
        let flags = &format!("{flags} --user");
        let cut_to = |most: usize| {
            for number in 0..60 {
                let text = format!(
                    "---\nname: s{number}\ndescription: {}\n---\n",
                    "x".repeat(most.min(40 + 16 * number))
                );
                scratch.write(at(&format!("s{number}")), &text);
                scratch.write(format!(".agents/skills/s{number}/SKILL.md"), text);
            }
        };
        cut_to(usize::MAX);
        let most = first_listing(&scratch, flags)["plan"]["max_chars"]
            .as_u64()
            .expect(flags) as usize;
        cut_to(most);
        assert!(fits(&scratch, flags), "{flags}");
        cut_to(most + 1);
        assert!(!fits(&scratch, flags), "{flags}");
    }
}

#[test]
fn each_part_of_a_plan_is_enough() {
    let plan = &first_listing(&crowded_project(), "")["plan"];

    let scratch = crowded_project();
    assert_eq!(plan["fewest"]["skills"], json!(["dog"]));
    let chars = plan["fewest"]["chars"].as_u64().unwrap() as usize;
    scratch.write(at("dog"), skill(&"x".repeat(chars)));
    assert!(fits(&scratch, ""));
    scratch.write(at("dog"), skill(&"x".repeat(chars + 1)));
    assert!(!fits(&scratch, ""));

    assert_eq!(plan["manual"], json!(["dog"]));
    scratch.write(at("dog"), skill("Bark.\ndisable-model-invocation: true"));
    assert!(fits(&scratch, ""));

    let scratch = crowded_project();
    let tokens = |scratch: &Scratch| -> u64 {
        let entries = first_listing(scratch, "")["entries"]
            .as_array()
            .unwrap()
            .clone();
        entries
            .iter()
            .map(|entry| entry["tokens"].as_u64().unwrap())
            .sum()
    };
    let before = tokens(&scratch);
    assert_eq!(overflows(&scratch, "--fix --unsafe-fixes"), 0);
    let settings: Value = serde_json::from_str(&scratch.read(".claude/settings.json")).unwrap();
    assert_eq!(
        settings[plan["setting"]["key"].as_str().unwrap()],
        plan["setting"]["value"]
    );
    assert_eq!(plan["setting"]["more_tokens"], tokens(&scratch) - before);

    let scratch = crowded_project();
    scratch.write(
        "skillfit.toml",
        "[rules.listing-over-budget]\nfix = \"shorten\"\n",
    );
    assert_eq!(overflows(&scratch, "--fix --unsafe-fixes"), 0);
    assert_eq!(
        first_listing(&scratch, "")["entries"][3]["description"],
        plan["shorten"][0]["description"]
    );
    assert_eq!(first_listing(&scratch, "")["budget"]["limit"], 8_000);
}

#[test]
fn the_plans_own_command_makes_it_fit() {
    let scratch = marketplace(&[("one", 3), ("two", 3)]);
    let flags = "--host claude-code --model claude-sonnet-4-6";
    let out = scratch.run(&format!("budget {flags}")).out;
    let command = out
        .split("`skillfit ")
        .nth(1)
        .unwrap()
        .split('`')
        .next()
        .unwrap();
    assert_eq!(scratch.run(command).status, 0, "{command}");
    assert!(
        scratch
            .run(&format!("budget {flags}"))
            .out
            .contains("All 2 plugins fit together.")
    );

    let scratch = marketplace(&[("one", 2), ("two", 2)]);
    scratch.write(at("own"), skill("Say hello."));
    let out = scratch.run(&format!("budget {flags}")).out;
    assert!(
        out.contains("add a bundle") && !out.contains("--with"),
        "{out}"
    );
}

#[test]
fn a_skill_that_others_call_is_not_made_manual() {
    let scratch = crowded_project();
    scratch.write(
        at("ant"),
        skill("Plan a walk.") + "Then invoke the `dog` skill.\n",
    );
    assert_eq!(
        first_listing(&scratch, "")["plan"]["manual"],
        json!(["cat", "bee"])
    );
}

#[test]
fn where_names_alone_overflow_no_length_is_promised() {
    let scratch = crowded_project();
    scratch.write(
        ".claude/settings.json",
        r#"{"skillListingBudgetFraction": 0.001}"#,
    );
    let listing = first_listing(&scratch, "");
    assert!(listing["budget"]["limit"].as_u64() < Some(BUILT_IN));
    for part in ["max_chars", "fewest", "shorten", "manual"] {
        assert!(listing["plan"][part].is_null(), "{part}");
    }
    assert_eq!(listing["plan"]["setting"]["value"], 0.003);
}

#[test]
fn a_marketplace_takes_one_screen() {
    let names: Vec<_> = (0..60).map(|number| format!("plugin-{number}")).collect();
    let plugins: Vec<_> = names
        .iter()
        .enumerate()
        .map(|(at, name)| (&**name, 1 + at % 3))
        .collect();
    let out = at_width(&marketplace(&plugins), "budget", 80);
    assert!(out.lines().count() <= 36, "{out}");
    assert!(
        out.contains("the 27 lightest fit together, but only 11 of the heaviest"),
        "{out}"
    );
}

#[test]
fn a_skills_path_shows_that_skill() {
    let scratch = marketplace(&[("git", 25), ("other", 1)]);
    scratch.write("plugins/git/skills/tiny/SKILL.md", skill("Wave."));
    for command in ["budget", "budget --show", "check", "why"] {
        let out = scratch
            .run(&format!("{command} plugins/git/skills/tiny"))
            .out;
        assert!(
            out.contains("tiny") && !out.contains("s07"),
            "{command}: {out}"
        );
    }
}

#[test]
fn check_ends_on_the_budget() {
    let scratch = crowded_project();
    scratch.write(".claude/settings.json", "{}");
    let out = scratch.run("check --host claude-code,pi").out;
    assert!(
        out.contains("Claude Code ███░░░░░░░ 8,") && !out.contains("pi █"),
        "{out}"
    );
    assert!(out.contains("A 200K model overflows at 8,000"), "{out}");
    assert_eq!(overflows(&scratch, "--model claude-sonnet-4-6"), 1);

    scratch.write(at("dog"), skill("Bark."));
    assert!(!scratch.run("check").out.contains("200K"));
    assert_eq!(overflows(&scratch, "--model claude-sonnet-4-6"), 0);
}

#[test]
fn personal_skills_are_pointed_to_and_can_be_fixed() {
    let file = format!("../home/{}", at("notes"));
    let scratch = Scratch::with([(&file, skill("Take notes. Use for ticket #ops requests."))]);
    for command in ["check", "budget"] {
        assert!(
            scratch
                .run(command)
                .out
                .contains("--user reads your personal skills")
        );
        let in_home = Run::of(
            scratch
                .skillfit(command)
                .current_dir(scratch.root.join("home/.claude")),
        );
        assert!(
            in_home.out.contains("This is a personal folder. --user"),
            "{}",
            in_home.out
        );
    }
    let finding = &scratch.findings("--user --fix")[0];
    let advice = "`skillfit check --fix ~/.claude/skills/notes/SKILL.md`";
    assert!(
        finding["message"].as_str().unwrap().contains(advice),
        "{finding}"
    );
    assert_eq!(scratch.rules(&format!("--fix {file}")), [""; 0]);
    assert!(scratch.read(&file).contains("\"Take notes."));
}

#[test]
fn an_unread_plugin_says_why() {
    let scratch = marketplace(&[("git", 1)]);
    let settings = json!({
        "extraKnownMarketplaces": {"shop": {"source": {"source": "directory", "path": "."}}},
        "enabledPlugins": {"gone@shop": true, "git@unknown": true},
    });
    scratch.write(".claude/settings.json", settings.to_string());
    scratch.write("../home/.claude/settings.json", settings.to_string());
    let out = scratch.run("budget --user").out;
    assert!(
        out.contains(
            "gone@shop is enabled but could not be read: its marketplace does not offer it"
        ),
        "{out}"
    );
    assert!(out.contains(
        "git@unknown is enabled but could not be read: its marketplace has not been added"
    ));
    assert!(
        scratch
            .run("budget")
            .out
            .contains("only --user reads installed plugins")
    );
}

#[test]
fn a_summary_shows_the_words() {
    let scratch = marketplace(&[("git", 1), ("one", 1), ("two", 1)]);
    let file = "plugins/git/skills/s00/SKILL.md";
    scratch.write(file, skill("Check sums. Use when the totals differ."));
    scratch.commit();
    scratch.write(file, skill("Check sums. ``` @all [a](b) zzzzzzzzzz."));
    let out = scratch.run("check --base HEAD --format markdown").out;
    let words = "````diff\n- Check sums. Use when the totals differ.\n+ Check sums. ``` @all [a](b) zzzzzzzzzz.\n````";
    assert_eq!(out.matches(words).count(), 1, "{out}");
    assert!(
        out.contains("No change in 2 plugins: `one` and `two`."),
        "{out}"
    );
}

#[test]
fn the_page_marks_lost_text_and_keeps_text_as_text() {
    let scratch = crowded_project();
    let hostile = "</dd><script>alert(1)</script><img src=x onerror=alert(1)>";
    scratch.write(
        at("ant"),
        skill(&format!("'{hostile} {}'", "x".repeat(1_600))),
    );
    scratch.write(at("a\" onmouseover=\"alert(1)"), skill("Wave."));
    let page = scratch.run("budget --format html").out;
    assert_eq!(page.matches("<script").count(), 1);
    assert!(!page.contains("<img") && !page.contains("\" onmouseover") && !page.contains("://"));
    assert!(page.contains("Any one of these makes it fit"));
    assert!(page.contains("<del>Explain the dog report."), "{page}");
}

#[test]
fn at_80_and_120_columns() {
    let project = crowded_project();
    project.write(
        at("a-name-that-is-very-long-and-only-differs-from-others-at-its-end-v2"),
        skill("Wave."),
    );
    project.write(
        at("帳簿を照合して差額を説明するための長い名前を持つスキルの二番目"),
        skill("Bow.\npaths: src/**"),
    );
    project.write(at("broken"), "---\ndescription: [\n---\n");
    let market = crowded_marketplace();
    for width in [80, 120] {
        let hosts = "--host claude-code,codex,copilot";
        insta::assert_snapshot!(
            format!("project-{width}"),
            at_width(&project, &format!("budget {hosts}"), width)
        );
        insta::assert_snapshot!(
            format!("marketplace-{width}"),
            at_width(&market, "budget", width)
        );
        insta::assert_snapshot!(
            format!("why-{width}"),
            at_width(&project, &format!("why dog {hosts}"), width)
        );
    }
}
